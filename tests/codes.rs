//! The manual lists every diagnostic code.

#[test]
fn the_manual_has_the_table_of_codes() {
    let (_, table) = include_str!("../docs/checking.md").split_once("| Code | Meaning |\n|---|---|\n").unwrap();
    let rows: Vec<_> =
        ptx::codes::ALL.iter().map(|code| format!("| `{}` | {} |", code.name, code.explanation)).collect();
    assert_eq!(table.lines().collect::<Vec<_>>(), rows);
}
