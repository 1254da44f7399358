"""The `vortex` command: its table of commands, and how each one ends."""

import logging
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from vortex_cli import options
from vortex_cli.output import warn
from vortex_cli.progress import progress_of_calls
from vortex_idl.bulk import collect_rarely
from vortex_idl.rpc.following import deciding
from vortex_idl.wire import VortexError

# Each is a function, or a typer.Typer of subcommands, in a module of this package. Only the one
# that runs is imported. All of them gain --data and --corpus: see `options.open_corpus`.
COMMANDS = {
    "serve": "serving:serve",
    "demo": "serving:demo",
    "worker": "worker:worker",
    "add": "seeds:add",
    "crawl": "crawling:crawl",
    "pause": "crawling:pause",
    "resume": "crawling:resume",
    "cancel": "crawling:cancel",
    "peek": "peeking:peek",
    "iterations": "verdicts:iterations",
    "status": "overview:status",
    "review": "review:review",
    "stoplist": "stop_lists:app",
    "wave": "waves:app",
    "lookup": "lookup:lookup",
    "search": "search:search",
    "terms": "terms:terms",
    "entity": "entities:app",
    "page": "pages:app",
    "rule": "rules:app",
    "tag": "tags:tag",
    "category": "tags:category",
    "round": "coding:rounds",
    "code": "coding:code",
    "agreement": "coding:agreement",
    "reconcile": "coding:reconcile",
    "link": "links:link",
    "entity-link": "links:entity_link",
    "import": "transfer:importing",
    "export": "transfer:export",
    "reread": "records:reread",
    "backup": "transfer:backup",
    "restore": "transfer:restore",
    "history": "history:history",
    "undo": "history:undo",
    "redo": "history:redo",
    "erase": "erasure:erase",
    "settings": "settings:settings",
    "check": "overview:check",
    "corpus": "corpora:app",
    "user": "users:app",
    "token": "tokens:app",
}

# The commands that make a curation step. They also gain --seen.
WRITERS = {
    "add": (),
    "entity": (
        "create", "split", "set", "merge", "delete", "add-prefix", "remove-prefix", "move-prefix",
        "follow-move",
    ),
    "rule": ("add", "remove", "update"),
    "tag": ("rename",),
    "category": ("set", "rename", "delete"),
    "review": (),
    "stoplist": ("add", "remove"),
    "code": (),
    "reconcile": (),
    "import": ("entities", "codes"),
    "settings": (),
}  # fmt: skip


class Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # A name that is unknown loads them all, for typer to suggest the nearest.
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:
            if name not in self.commands:
                self.add_command(_load(name), name)
        return self.commands.get(cmd_name)


def _new_app(**settings: Any) -> typer.Typer:
    # Without rich's markup, errors stay plain lines and brackets stay text.
    return typer.Typer(add_completion=False, rich_markup_mode=None, **settings)


def _load(name: str) -> Any:
    """Import one command, and give it and its subcommands the shared options.

    typer builds options only from a function, so they are made on a throwaway group and copied.
    """
    module, attribute = COMMANDS[name].split(":")
    code = import_module(f"vortex_cli.{module}")
    target = getattr(code, attribute)
    holder = _new_app()
    holder.callback()(options.shared_options)
    if isinstance(target, typer.Typer):
        holder.add_typer(target, name=name)
    else:
        holder.command(name, cls=getattr(code, "Command", None))(target)
    group = typer.main.get_group(holder)

    def add_options(command: Any) -> None:
        command.params += group.params
        for child in getattr(command, "commands", {}).values():
            add_options(child)

    command: Any = group.commands[name]
    if name in WRITERS:
        giver = _new_app()
        giver.command()(options.seen_option)
        for writer in [command.commands[child] for child in WRITERS[name]] or [command]:
            writer.params += typer.main.get_command(giver).params
            writer.callback = writer.callback and deciding()(writer.callback)
    add_options(command)
    return command


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("vortex", version("vortex-corpus"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
    data: options.Data = None,
    corpus: options.CorpusName = None,
) -> None:
    """Build, curate and map a web corpus. ENTITY is an id, or any URL in the entity."""


def root_command() -> TyperGroup:
    app = _new_app(
        cls=Commands,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    return typer.main.get_group(app)


def main() -> None:
    """Exit 0 when done, 1 on a failure, 2 on wrong usage, and 130 when interrupted."""
    collect_rarely(bulk=True)
    logging.basicConfig(format="%(message)s")
    # A title that the terminal's encoding lacks must not end the command.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            # On Windows, typer would turn the query `wind*` into the names of matching files.
            with progress_of_calls():
                root_command().main(prog_name="vortex", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except VortexError as error:
        warn(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            place = f"{error.filename}: " if error.filename else ""
            warn(f"Error: {place}{error.strerror or error}.")
        # Or Python would try the flush again, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
