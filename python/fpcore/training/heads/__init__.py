"""The small networks that read the backbone's maps, each trained on its real outputs."""
