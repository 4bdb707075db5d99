"""What brings a store from each format to the next. A step may be cut short, and is then run again from its start."""

# By the format that the statements lead to. The indexes and names of the schema are made before any of them.
STEPS = {
    2: (
        "MATCH (r:ScoreRun) WHERE r.of IS NULL SET r.of = CASE r.task WHEN 'users' THEN 'user' ELSE 'post' END",
        # The queue showed the model that scored last, so that one is chosen for each target.
        """MATCH (r:ScoreRun) WHERE r.as_of IS NULL AND EXISTS { (:FauxwardDataset {name: r.dataset}) }
        WITH r ORDER BY r.number DESC
        WITH r.dataset AS dataset, r.target AS target, r.of AS of, head(collect(r.model)) AS model
        MERGE (t:FauxwardTarget {dataset: dataset, target: target, of: of})
        SET t.model = coalesce(t.model, model)""",
        # An audited label did not name its model: it is the last one that had made that prediction.
        """MATCH (l:Label)<-[:LABELLED|WAS_LABELLED]-(n)-[s:SCORED]->(r:ScoreRun)
        WHERE l.audit_model IS NULL AND s.predicted = l.audit_of AND r.dataset = l.dataset AND r.target = l.target
          AND r.as_of IS NULL AND r.number < l.revision
        WITH l, r ORDER BY r.number DESC
        WITH l, head(collect(r)) AS r
        SET l.audit_model = r.model + coalesce('@' + r.version, '')""",
    ),
    3: (
        # Claims were counted on their runs.
        """MATCH (r:AnalysisRun {analysis: 'claims'}) WITH max(r.made) AS made WHERE made IS NOT NULL
        MERGE (l:FauxwardLibrary {name: 'claims'}) SET l.made = made""",
        "MATCH (r:AnalysisRun) REMOVE r.made",
    ),
}
