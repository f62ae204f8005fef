# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The manual's sessions run as printed, and its links and paths lead somewhere."""
import re
import sys

import pytest

from harness import ROOT, loop_for, run

PAGES = ["README.md", "docs/tutorial.md", "docs/recipes.md", "docs/hosts.md", "docs/managers.md",
         "docs/live.md", "docs/cluster.md", "docs/ipoib.md", "docs/traffic.md",
         "docs/routing-tutorial.md", "docs/umad.md"]
MANUAL = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
END = "-- end of a command, status "


def steps_of(page):
    """Each command of the console blocks, with the lines shown after it."""
    blocks = re.findall("^```console\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    steps = []
    for line in "".join(blocks).splitlines():
        if line.startswith("$ "):
            steps.append(([line[2:]], []))
        elif line == ">" or line.startswith("> "):
            steps[-1][0].append(line[2:])
        else:
            steps[-1][1].append(line)
    return [("\n".join(command), shown) for command, shown in steps]


def squeezed(text):
    return re.sub(r"[ \t]+", " ", text).strip()


def pattern_of(line):
    pieces = re.split(r" ?(?<!\.)\.\.\.(?!\.) ?", squeezed(line))
    return re.compile(".*".join(map(re.escape, pieces)))


def tooltips_of(picture):
    """What it says of each line. Where things lie depends on Graphviz and its fonts."""
    return sorted(re.findall('xlink:title="(.*?)"', picture.read_text()))


@pytest.mark.parametrize("name", PAGES)
def test_the_sessions_run_as_printed(name, tmp_path, network):
    steps = steps_of(ROOT / name)
    script = "".join(f'{command}\necho "{END}$?"\n' for command, _ in steps)
    output = run(*network.prefix, "bash", "-c",
                 f"exec 2>&1; trap 'softhfi down 2>/dev/null; exit 0' EXIT\n{script}", cwd=tmp_path,
                 env={"SOFTHFI_DIR": f"{tmp_path}/fabric", "SOFTHFI_LOOP": loop_for(name)},
                 timeout=300).stdout
    results = re.findall(f"(.*?){END}([0-9]+)\n", output, re.DOTALL)
    assert len(results) == len(steps) > 0, output
    for (command, shown), (printed, status) in zip(steps, results):
        assert status == "0", f"$ {command}\n{printed}"
        text, position = squeezed(printed), 0
        for line in shown:
            match = pattern_of(line).search(text, position)
            assert match, f"$ {command}\nshould print: {line}\n{printed[-3000:]}"
            position = match.start()
    for drawn in tmp_path.glob("*.svg"):
        assert tooltips_of(ROOT / "docs" / drawn.name) == tooltips_of(drawn) != []


def test_the_recipe_for_pytest(tmp_path):
    recipe = (ROOT / "docs/recipes.md").read_text().split("```python\n")[1].split("```")[0]
    (tmp_path / "test_recipe.py").write_text(recipe)
    done = run(sys.executable, "-m", "pytest", "--basetemp=tests", "test_recipe.py", cwd=tmp_path)
    assert "2 passed" in done.stdout
    [trace] = tmp_path.glob("tests/test_discovery*0/trace.dat")
    assert "ib_mad_handle_ib_smi" in run("trace-cmd", "report", trace).stdout
    assert not list(tmp_path.glob("tests/*/fabric/control"))


def test_no_session_is_left_out():
    assert {page for page in MANUAL if "```console" in page.read_text()} == {
        ROOT / name for name in PAGES}


def test_the_paths_of_the_tree_exist():
    named = [(page.name, path) for page in MANUAL for path in re.findall(
        r"(?:^|[ `])((?:docs|emu|hfi|mad|tests|tools|\.ci)/[\w/.-]*[\w/])", page.read_text(), re.M)]
    assert len(named) > 50
    assert not [(page, path) for page, path in named if not (ROOT / path).exists()]


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub("```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), f"{page.name} links to {name}"
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
                              for heading in headings], f"{page.name} links to {name}#{anchor}"
