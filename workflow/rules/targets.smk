"""Other things to ask for than the whole study, and waiting for what a study is planned from."""

for stage_name in STAGES[1:-1]:

    rule:
        """Stop after this stage. Unlike --until, it also works where a host's rule makes the table."""
        name:
            f"until_{stage_name}"
        input:
            planned(stage_name),


checkpoint await_features:
    """A study of images can be planned only once they are measured."""
    input:
        lambda wildcards: STUDY.extraction(cores()),
    output:
        touch(STUDY.extracted),
    localrule: True


if config.get("upstream"):

    checkpoint await_tables:
        """The study can be planned only once its tables exist."""
        input:
            STUDY.awaited_tables(),
        output:
            touch(STUDY.awaited),
        localrule: True


if not ALONE:

    rule result:
        """Lets a host's rule name a result file as its input. `publish` has written it, with all the others."""
        input:
            lambda wildcards: published(wildcards) if STUDY.makes(wildcards.name) else f"{CACHE}/no such result",
        output:
            update(f"{RESULTS}/{STUDY.name}/{{name}}"),
        localrule: True
        shell:
            "test -e {output:q} || (echo 'lesionflow: this study has no' {wildcards.name:q} >&2; false)"

    rule refuse:
        """Takes the place of a study whose config or data is wrong, so that the host stops."""
        input:
            STUDY.refused,
        output:
            f"{STUDY.refused}.done",
        localrule: True
        shell:
            "cat {input:q} >&2; false"
