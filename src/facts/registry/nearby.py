# What a registry holds in place of an image that it lacks: other tags, or the same name in another folder.
import os
import re
import time

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Tuple

    from registry import Session, document
    from service_dial import Fault

MOST_SEARCHES, MOST_SHOWN, MOST_FOLDERS = 40, 3, 12
# Mirroring tools keep the public registry's name as a folder. Many registries show no catalogue, so these are tried.
USUAL_FOLDERS = ["", "library/", "registry.k8s.io/", "k8s.gcr.io/", "docker.io/", "docker.io/library/", "quay.io/"]


def names_in(session, repository, resource, key):
    # type: (Session, str, str, str) -> List[str]
    response = session.get(repository, resource)
    names = document(response.body).get(key) if response.status == 200 else None
    return [name for name in names or [] if re.match(r"[A-Za-z0-9_][A-Za-z0-9_./-]{0,254}\Z", name)]


def nearest_tags(tags, wanted):
    # type: (List[str], str) -> List[str]
    def numbers(tag):
        # type: (str) -> List[int]
        return ([int(part) for part in re.findall(r"\d+", tag)] + [0, 0, 0])[:3]

    def distance(tag):
        # type: (str) -> Tuple[List[int], int, str]
        gaps = [abs(own - other) for own, other in zip(numbers(tag), numbers(wanted))]
        return gaps, -len(os.path.commonprefix([tag, wanted])), tag

    # Signatures are kept as tags that are named after a digest.
    return sorted((tag for tag in tags if tag != wanted and not tag.startswith("sha256-")), key=distance)[:MOST_SHOWN]


def other_folders(repository, catalogue):
    # type: (str, List[str]) -> List[str]
    parts = repository.split("/")
    if catalogue:
        # Some mirrors flatten calico/node to calico-node.
        ends = (parts[-1], "-".join(parts[-2:]))
        names = [name for name in catalogue if name.split("/")[-1] in ends]
    else:
        names = ["/".join(parts[start:]) for start in range(1, len(parts))] + [repository + "/" + parts[-1]]
        names += [folder + repository for folder in USUAL_FOLDERS]
    return [name for name in names if name != repository][:MOST_FOLDERS]


def search_nearby(session, images, states, deadline):
    # type: (Session, List[Dict[str, Any]], List[str], float) -> Dict[str, Dict[str, List[str]]]
    """By the image's position. It only adds to a finding, so a fault ends the search and changes nothing else."""
    found = {}  # type: Dict[str, Dict[str, List[str]]]
    catalogue = None  # type: Optional[List[str]]
    absent = [index for index in range(len(images)) if states[index] in ("missing", "denied")]
    try:
        for index in absent[:MOST_SEARCHES]:
            if time.time() > deadline:
                break
            repository, reference = images[index]["repositories"][0], images[index]["reference"]
            tags = nearest_tags(names_in(session, repository, "tags/list", "tags"), reference)
            near = found[str(index)] = {"tags": tags, "repositories": []}
            if catalogue is None:
                catalogue = names_in(session, "", "_catalog?n=1000", "repositories")
            for other in other_folders(repository, catalogue):
                if time.time() < deadline and session.get(other, "manifests/" + reference).status == 200:
                    near["repositories"].append(other)
    except (Fault, TypeError):
        pass
    return found
