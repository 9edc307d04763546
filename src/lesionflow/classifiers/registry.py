"""Each classifier's name, and where its class is. A class is imported when a study uses it."""

CLASSIFIERS = {
    "svm": "lesionflow.classifiers.svm:Svm",
    "logistic": "lesionflow.classifiers.logistic:Logistic",
    "lasso": "lesionflow.classifiers.lasso:Lasso",
    "lda": "lesionflow.classifiers.discriminants:Lda",
    "least_squares": "lesionflow.classifiers.discriminants:LeastSquares",
    "paraconsistent": "lesionflow.classifiers.paraconsistent:Paraconsistent",
    "extra_trees": "lesionflow.classifiers.trees:ExtraTrees",
    "estimator": "lesionflow.classifiers.scikit_learn.classifier:ScikitLearn",
}
