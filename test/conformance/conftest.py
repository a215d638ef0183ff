import pytest

from conformance.folder_cloud import FolderCloud


@pytest.fixture
def cloud(rig):
    made = FolderCloud(rig)
    yield made
    made.close()
