"""What can be told about data before anyone has described it, for `lesionflow init`."""

from lesionflow.config.data import DataConfig
from lesionflow.proposing.columns import describe_columns
from lesionflow.proposing.files import describe_files
from lesionflow.proposing.images import describe_images
from lesionflow.proposing.proposal import Proposal


def propose(given: DataConfig, modality: str | None = None) -> Proposal:
    """What is `given` stands. The result runs, or holds a question."""
    proposal = Proposal(given)
    describe_images(proposal, describe_files(proposal), modality)
    describe_columns(proposal)
    return proposal
