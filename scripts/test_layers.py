"""Shows that the check of imports finds each kind of fault, and nothing else."""

import tempfile
import unittest
from pathlib import Path

from layers import faults

LIB = """
mod base; mod left; mod right; mod top;
pub use base::Number;
pub use top::{inner::{self, Solver as Engine}, Plan};
pub struct Step;
"""


def check(files: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, text in {"lib.rs": LIB, **files}.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
        found = faults(folder, ["base", "left right", "top"])
        return [fault.replace(f"{folder}/", "") for fault in found]


class Layers(unittest.TestCase):
    def test_imports_that_go_down_pass(self) -> None:
        files = {
            "top/mod.rs": "use crate::{Number, left::A, Plan};",
            "left.rs": "use crate::right::B;",
            "base.rs": "pub(crate) use crate::Step;",
        }
        self.assertEqual(check(files), [])

    def test_an_import_that_goes_up_is_named(self) -> None:
        self.assertEqual(
            check({"base.rs": "// One.\nuse crate::Plan;"}),
            ["base.rs:2: `base` uses `Plan`, of the higher layer `top`"],
        )

    def test_every_spelling_is_found(self) -> None:
        for path, text in [
            ("base.rs", "use crate::top::Plan;"),
            ("base.rs", "use crate::{base::{a, b},\n Engine,\n};"),
            ("base.rs", "fn f<'a>() { g('\"', crate::inner::h::<u8>()) }"),
            ("base.rs", "macro_rules! m { () => { $crate::Plan } }"),
            ("base.rs", "use super::Plan;"),
            ("base.rs", "mod inline { use super::super::top; }"),
            ("base.rs", "#[cfg(test)] mod tests { } use crate::Plan;"),
            ("base.rs", "use crate::*;"),
            ("base/deep.rs", "use super::super::{Number, Plan};"),
        ]:
            with self.subTest(text):
                self.assertEqual(len(check({path: text})), 1)

    def test_comments_texts_and_tests_do_not_count(self) -> None:
        files = {
            "base/mod.rs": '/// [`crate::Plan`]\nconst A: &str = "crate::top"; #[cfg(test)] mod tests;',
            "base/tests.rs": "use crate::Plan;",
            "base/deep.rs": "use super::Plan; #[cfg(test)] mod tests { use crate::Plan; }",
        }
        self.assertEqual(check(files), [])

    def test_a_circle_within_a_layer_is_named(self) -> None:
        [fault] = check({"left.rs": "use crate::right::B;", "right.rs": "use crate::left::A;"})
        self.assertIn("circle", fault)
        self.assertIn("right.rs:1", fault)

    def test_a_new_module_needs_a_layer(self) -> None:
        [fault] = check({"stray.rs": ""})
        self.assertIn("has no layer", fault)


if __name__ == "__main__":
    unittest.main()
