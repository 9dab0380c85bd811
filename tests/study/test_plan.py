from pathlib import Path

import pytest

from docmt.errors import UserError
from docmt.study.plan import plan_cells
from docmt.study.variants import choose_variants
from docmt.training.objectives import OBJECTIVES
from docmt.training.settings import Settings


def plan(*names, grid=None, seeds=2, **shared):
    variants = choose_variants(grid, names, [*Settings.model_fields, "recipe"], seeds, has_auxiliary=True)
    return {cell.title: cell for cell in plan_cells(Path("out"), variants, shared, seeds, grid and "window")}


def test_each_seed_is_finished_before_the_next():
    assert list(plan(seed=7)) == [f"{name} (seed {n})" for n in (7, 8) for name in ("main,none", "main", "tpd+mkl")]


def test_a_variant_overrides_the_studys_options():
    cells = plan("TPD, chunk, max-updates=9", "memory", seeds=1, epochs=2.0, dropout=0.3, memory_side="decoder")
    first, second = (cell.options for cell in cells.values())
    assert first.pop("keep_trained") and second.pop("keep_trained")
    assert first == {"objective": "tpd", "context": "chunk", "max_updates": 9, "dropout": 0.3, "seed": 1}
    assert second == {"context": "memory", "memory_side": "decoder", "epochs": 2, "dropout": 0.3, "seed": 1}


def test_a_path_in_a_name_stays_inside_the_study():
    [cell] = plan("model=../../other", seeds=1).values()
    assert cell.folder.parts == ("out", "model=..%2F..%2Fother", "seed-1")


def test_the_ablation_grid_has_every_objective_and_the_synthetic_row():
    cells = plan(grid="ablation", seeds=1, recipe="doc2doc").values()
    assert {cell.settings["objective"] for cell in cells} == OBJECTIVES.keys()
    assert [cell.settings["objective"] for cell in cells if cell.variant.synthetic] == ["tpd+mkl"]
    assert {(cell.settings["context"], cell.settings["mkl_weight"]) for cell in cells} == {("chunk", 1)}


@pytest.mark.parametrize(("grid", "contexts"), [("ablation", {"window"}), ("memory", {"none", "memory"})])
def test_dev_replaces_neither_the_model_nor_the_context_of_a_grids_row(grid, contexts):
    trained = [cell.options for cell in plan(grid=grid).values() if cell.options]
    assert {options["context"] for options in trained} == contexts
    assert all(options["keep_trained"] for options in trained)


def test_any_row_is_scored_with_the_model_that_it_trained():
    options = plan("main")["main (seed 1)"].options
    assert options["keep_trained"] and "context" not in options


def test_the_memory_grid_builds_on_each_seeds_sentence_model():
    cells = plan(grid="memory", seeds=3, recipe="memory", model="other")
    assert len(cells) == 8 * 3 + 8 + 6
    sentence, control, memory = (cells[f"{name} (seed 2)"] for name in ("sentence", "control", "decoder-sparse-soft"))
    assert control.needs == memory.needs == [sentence]
    assert (sentence.settings["batch_tokens"], sentence.settings["model"]) == (900, "other")
    assert control.settings.items() - memory.settings.items() == {("context", "none")}
    ensemble = cells["decoder-sparse-soft,ensemble-avg (seeds 1-3)"]
    assert ensemble.needs[1] == memory and ensemble.variant.averages_memory


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mian", "no objective"),
        ("main,dropot=0.1", 'Did you mean "dropout"'),
        ("main,tpd", "objective is set twice"),
        ("main,seed=4", "--seeds"),
        ("main,dropout=2", "main,dropout=2: --dropout 2"),
        ("objective=best", "no objective"),
        ("main,ensemble-avg", "no memory"),
        ("start,ensemble", "that is trained"),
    ],
)
def test_a_bad_variant_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        plan(name)
