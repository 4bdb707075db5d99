"""The saved queries that come with Fauxward. Each takes the parameter `$dataset`."""

# Each post's or user's score for each target, as the queue shows it.
SCORES = """MATCH (n)-[s:SCORED]->(r:ScoreRun {dataset: $dataset, in_use: true})
WITH n, s, r ORDER BY r.number DESC
WITH n, r.target AS target, head(collect(s)) AS s, head(collect(r)) AS r"""
BUILT_IN = {
    "Unreviewed high scores": f"""{SCORES}
WHERE n:Post AND s.caveat IS NULL AND r.unreliable IS NULL AND NOT (n)-[:LABELLED]->(:Label {{target: target}})
RETURN n.id AS post, s.concern AS score, n.text AS text, target, r.model AS model ORDER BY score DESC LIMIT 100""",
    "Where the model and a label disagree": f"""{SCORES}
MATCH (n)-[:LABELLED]->(l:Label {{target: target}})
WHERE s.predicted <> l.class
RETURN n.id AS id, l.class AS label, s.predicted AS predicted, s.concern AS score, target, r.model AS model
LIMIT 100""",
    "Earliest sharers": """MATCH (u:User)-[s:SHARED]->(p:Post {dataset: $dataset}) WHERE p.id IS NOT NULL
WITH p, u, coalesce(s.delay, duration.inSeconds(p.created_at, s.created_at).seconds) AS seconds ORDER BY seconds
WITH p, collect(u)[..5] AS first
UNWIND first AS u
RETURN u.id AS user, u.name AS name, count(p) AS times_among_first_five ORDER BY times_among_first_five
DESC LIMIT 100""",
    "The same link within a minute": """MATCH (u:User)-[:WROTE]->(p:Post {dataset: $dataset}) WHERE p.id IS NOT NULL
UNWIND p.links AS link
WITH link, p, u ORDER BY p.created_at
WITH link, collect({user: u.id, at: p.created_at}) AS posts
UNWIND range(1, size(posts) - 1) AS i
WITH link, posts[i - 1] AS a, posts[i] AS b
WHERE a.user <> b.user AND b.at <= a.at + duration('PT1M')
RETURN link, a.user AS first, b.user AS second, b.at AS at LIMIT 100""",
    "Bridges between events": """MATCH (p:Post {dataset: $dataset}) WHERE p.id IS NOT NULL AND
    coalesce(p.event, p.community) IS NOT NULL
MATCH (p)<-[:REPLIES_TO*0..1]-()<-[:WROTE|SHARED]-(u:User)
WITH u, collect(DISTINCT coalesce(p.event, p.community)) AS groups WHERE size(groups) > 1
RETURN u.id AS user, u.name AS name, groups ORDER BY size(groups) DESC LIMIT 100""",
    "Repeat spreaders of posts of concern": """MATCH (t:FauxwardTarget {dataset: $dataset, of: 'post'})
MATCH (l:Label {dataset: $dataset, target: t.target})<-[:LABELLED]-(p:Post)<-[:WROTE|SHARED]-(u:User)
WITH t, u, count(p) AS reviewed, count(CASE WHEN l.class IN t.concern THEN 1 END) AS of_concern WHERE of_concern > 1
RETURN t.target AS target, u.id AS user, of_concern, reviewed ORDER BY of_concern DESC LIMIT 100""",
    "Replies that cite a fact-check": """MATCH (c:Comment {dataset: $dataset})
WHERE c.id IS NOT NULL AND c.text =~ '(?is).*(snopes|politifact|fullfact|fact.?check).*'
RETURN c.thread AS post, c.id AS comment, c.text AS text LIMIT 100""",
    "The same words from many accounts": """MATCH (u:User)-[:WROTE]->(c:Comment {dataset: $dataset})
WHERE c.id IS NOT NULL AND size(c.text) > 30
WITH c.text AS text, count(DISTINCT u) AS accounts, count(DISTINCT c.thread) AS threads WHERE accounts > 2
RETURN text, accounts, threads ORDER BY accounts DESC LIMIT 100""",
    "Most followed accounts": """MATCH (u:User {dataset: $dataset}) WHERE u.id IS NOT NULL
RETURN u.id AS user, u.name AS name, COUNT { (u)<-[:FOLLOWS]-() } AS followers ORDER BY followers DESC LIMIT 100""",
    "The busiest thread, as a graph": """MATCH (p:Post {dataset: $dataset}) WHERE p.id IS NOT NULL
WITH p ORDER BY COUNT { (p)<-[:REPLIES_TO]-() } DESC LIMIT 1
MATCH path = (p)<-[:REPLIES_TO*1..3]-(:Comment)
RETURN path LIMIT 150""",
}
