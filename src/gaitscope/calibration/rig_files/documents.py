"""A rig file's text as nested tables, whether it is TOML, YAML, JSON, XML or INI."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

from gaitscope.calibration.rig_files.fields import FormatError, Table
from gaitscope.files import read_text

MAX_FILE_MB = 1  # a rig takes a few kB; OpenCV's samples may add every corner of every view
_ZED_SECTION = re.compile(r"^ *\[(STEREO|(LEFT|RIGHT)_CAM_\w+)\]", re.MULTILINE | re.IGNORECASE)
_TOML_TABLE = re.compile(r"^ *\[[^\[\],\n]+\]\s*(#.*)?\n(\s*#.*\n)*\s*[\w\"']+\s*=", re.MULTILINE)


def read_document(path: Path) -> Table:
    """The syntax is told by the content, since these files are renamed freely."""
    # Editors and web pages leave tabs and no-break spaces, which YAML and TOML forbid.
    text = "\n".join(read_text(path, MAX_FILE_MB).replace("\xa0", " ").expandtabs(2).splitlines()).strip() + "\n"
    parse: Callable[[str], Any]
    if text.startswith("<"):
        syntax, parse = "XML", _xml
    elif text.startswith("{"):
        syntax, parse = "JSON", _json
    elif _ZED_SECTION.search(text) and "matrix" not in text:
        syntax, parse = "INI", _ini
    elif path.suffix.lower() == ".toml" or _TOML_TABLE.search(text[:10_000]):
        syntax, parse = "TOML", tomllib.loads
    else:
        syntax, parse = "YAML", _yaml
    try:
        entries = parse(text)
    except (ValueError, RecursionError, yaml.YAMLError, configparser.Error, ElementTree.ParseError) as error:
        cause = " ".join(str(error).split())[:200]
        raise FormatError(f"not valid {syntax} ({cause}). Correct it, or export the calibration again.") from error
    return Table.of("the file", entries)


def _json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_unique)


def _ini(text: str) -> Any:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    parser.read_string("\n".join(line.strip() for line in text.splitlines()))
    # The ZED tools write decimal commas under some locales; no value here is a list.
    return {
        name: {key: value.strip('"').replace(",", ".") for key, value in parser[name].items()}
        for name in parser.sections()
    }


def _yaml(text: str) -> Any:
    # OpenCV's `%YAML:1.0` is no directive to other parsers, and its old versions wrote `rows:3` with no space.
    text = re.sub(r"(?m)^(%YAML.*|---|\.\.\.)[ \t]*$", "", text)
    text = re.sub(r"(?m)^( *\w+):(?=\S)", r"\1: ", text)
    return _plain(yaml.compose(text, yaml.BaseLoader), {})


def _plain(node: yaml.Node | None, done: dict[int, Any]) -> Any:
    """Lists, tables and text only: tags such as `!!opencv-matrix` build nothing, and an alias is not expanded."""
    if id(node) not in done:
        if isinstance(node, yaml.MappingNode):
            pairs = [(key.value, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)]
            done[id(node)] = _unique([(key, _plain(value, done)) for key, value in pairs])
        elif isinstance(node, yaml.SequenceNode):
            done[id(node)] = [_plain(item, done) for item in node.value]
        else:
            done[id(node)] = node and node.value
    return done[id(node)]


def _xml(text: str) -> Any:
    if "<!DOCTYPE" in text:
        raise ValueError("a rig's XML has no DOCTYPE")
    return _element(ElementTree.fromstring(text))


def _element(element: ElementTree.Element) -> Any:
    if element.tag == "cameras" and all(child.tag == "camera" for child in element):  # Qualisys keeps to attributes
        return [camera.attrib | {part.tag: part.attrib for part in camera} for camera in element]
    if not len(element):
        words = (element.text or "").split()
        return words[0].strip('"') if len(words) == 1 else words
    if element[0].tag == "_":
        return [_element(child) for child in element]
    return _unique([(child.tag, _element(child)) for child in element])


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"'{key}' is given twice")
        entries[key] = value
    return entries
