"""Arguments that several verbs take."""

from typing import Annotated

import typer

Name = Annotated[str, typer.Argument(metavar="NAME", help="The source.")]
Names = Annotated[list[str] | None, typer.Argument(metavar="NAME", help="By default, every source.")]
Database = Annotated[
    str | None,
    typer.Option("--db", metavar="URL", help="The database. By default GLEANERY_DB, or else gleanery.db."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Work on this Dask cluster, such as tcp://HOST:8786."),
]
Workers = Annotated[
    int | None, typer.Option("--workers", metavar="N", help="Work on so many Dask workers on this machine.")
]
Devices = Annotated[
    list[str] | None, typer.Option("--device", metavar="VALUE", help="Only this device. Repeatable.")
]
Where = Annotated[
    list[str] | None, typer.Option("--where", metavar="COLUMN=VALUE", help="Only these rows. Repeatable.")
]
Start = Annotated[
    str | None, typer.Option("--from", metavar="TIME", help="From this time on. UTC unless it has an offset.")
]
End = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Up to, but without, this time.")]
