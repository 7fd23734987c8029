"""Models and estimators to and from scikit-learn and LIBSVM."""
