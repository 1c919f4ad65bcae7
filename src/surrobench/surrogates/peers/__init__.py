"""Other tools' models, wrapped as scikit-learn regressors."""
