"""Values to offer while a person types an argument. They come from the caller's reach alone."""

from typing import Literal

from keepwell.domain import Access
from keepwell.service.projects.listing import visible_projects
from keepwell.service.runtime import Service

Subject = Literal["project", "thread", "label"]


def complete(service: Service, access: Access, subject: Subject, typed: str) -> list[str]:
    if subject == "project":
        names = [project.name for project in visible_projects(service, access).projects]
    else:
        with service.read(access) as store:
            if subject == "thread":
                names = [thread.name for thread in store.threads.latest()]
            else:
                names = [block.label for block in store.blocks.all()]
    return [name for name in dict.fromkeys(names) if name.casefold().startswith(typed.casefold())]
