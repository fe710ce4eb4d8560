"""The main job: corruption risk of public contracts."""
