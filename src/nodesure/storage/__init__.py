"""The result folder, the model file and its migrations, and exports."""
