"""Any scikit-learn classifier behind our interface. Only a study that names one imports scikit-learn in its jobs."""
