"""Change `from sklearn.svm import SVC` to `from svmkit.sklearn import SVC`, and the rest stays as it is."""

from svmkit.interop.estimators import SVC, SVR, NuSVC, NuSVR, OneClassSVM

__all__ = ["SVC", "SVR", "NuSVC", "NuSVR", "OneClassSVM"]
