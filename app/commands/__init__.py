"""The methods of `Workspace`, by subject. Each hands its work to a workflow, which it imports only when called."""

from fauxward.commands.accounts import AccountCommands
from fauxward.commands.analysing import AnalysingCommands
from fauxward.commands.data import DataCommands
from fauxward.commands.fact_checks import FactCheckCommands
from fauxward.commands.learning import LearningCommands
from fauxward.commands.operations import OperationCommands
from fauxward.commands.own_models import OwnModelCommands
from fauxward.commands.pictures import PictureCommands
from fauxward.commands.reviewing import ReviewingCommands


class Commands(
    DataCommands,
    AnalysingCommands,
    PictureCommands,
    AccountCommands,
    FactCheckCommands,
    LearningCommands,
    ReviewingCommands,
    OwnModelCommands,
    OperationCommands,
):
    """All that a job or the demo can ask of a workspace."""
