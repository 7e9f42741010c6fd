"""The compiled mathematics: a folder for each job, and here what they share."""
