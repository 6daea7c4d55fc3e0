"""What the name of a field says, in any search engine."""

import re

# A name can keep a field out, which is always safe, but it is never evidence of prose.
ACCESS_NAMES = frozenset(
    """
    access acl acls allowed audience author authors bcc category categories cc checksum creator editors email group
    groups hash id ids members org owner owners path perm permission permissions perms reader readers recipient
    recipients role roles scope state status tag tags team teams tenant type url user username users viewer viewers
    visibility
    """.split()  # noqa: SIM905
)
CLUSTER_FIELDS = ("cluster", "cluster_top", "cluster_path")


def is_named_for_access(name: str) -> bool:
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)] or [name]
    return words[-1] in ACCESS_NAMES
