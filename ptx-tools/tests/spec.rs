//! `ptx-tools spec`. `cargo xtask python` validates it against its schema, and has ptxas judge what it allows.

mod common;

use std::sync::LazyLock;

use ptx::ast::ISA;
use ptx::ast::tables::{Accepts, Constructs, Effects, Operation};
use ptx_tools::shared::{flag_names, variant_name};
use serde_json::{Value, json};

static SPEC: LazyLock<Value> = LazyLock::new(|| printed(&["spec"]));

fn printed(arguments: &[&str]) -> Value {
    let (status, output, errors) = common::run(arguments, "");
    assert_eq!((status, errors.as_str()), (0, ""));
    serde_json::from_str(&output).unwrap()
}

fn members(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn named(list: &str, name: &str) -> &'static Value {
    members(&SPEC[list]).iter().find(|it| it["name"] == name).unwrap()
}

fn first_form(instruction: &str) -> &'static Value {
    &named("instructions", instruction)["forms"][0]
}

/// Follows switches. A field that `modifiers` lacks is empty.
fn resolve<'a>(value: &'a Value, modifiers: &Value) -> &'a Value {
    let Some(field) = value["switch"].as_str() else { return value };
    let case = members(&value["cases"]).iter().find(|case| members(&case["in"]).contains(&modifiers[field]));
    resolve(&case.unwrap()["then"], modifiers)
}

#[test]
fn it_has_the_whole_isa() {
    assert_eq!(SPEC["format"], 1);
    assert_eq!(members(&SPEC["instructions"]).len(), ISA.instructions.len());
    assert_eq!(named("targets", "sm_90a")["since"], "8.0");
    assert_eq!(named("types", ".bf16x2")["bits"], 32);
    assert_eq!(named("enums", "CtaGroup")["uniform"], true);
    assert_eq!(named("special_registers", "%laneid")["coordinate"], "lane");
    assert_eq!(named("features", "maxntid")["gates"][0]["version"], "1.3");
}

#[test]
fn it_has_the_cuda_releases() {
    let release = members(&SPEC["releases"]).iter().find(|it| it["cuda"] == "12.4").unwrap();
    let figures = [&release["driver"], &release["version"], &release["shared_bytes"]["sm_75"]];
    assert_eq!(json!(figures), json!([550, "8.4", 0x10000]));
    let has = |list: &str| ["sm_35", "sm_90a", "sm_100"].map(|target| members(&release[list]).contains(&target.into()));
    assert_eq!([has("targets"), has("architectures")], [[true, true, false], [false, true, false]]);
}

#[test]
fn modifiers_decide_types_and_accesses() {
    let (store, modifiers) = (first_form("st"), json!({"space": ".shared", "vector": ".v2", "ty": ".f64"}));
    let (value, access) = (&store["operands"][1], &store["accesses"][0]);
    let resolved = [&value["type"], &value["lengths"][0], &access["kind"], &access["space"], &access["bytes"]];
    assert_eq!(json!(resolved.map(|it| resolve(it, &modifiers))), json!([".f64", 2, "write", "shared", 16]));
    assert_eq!(access["value_operand"], value["name"]);
}

#[test]
fn it_says_what_is_computed_and_who_takes_part() {
    let remainder = json!({"apply": "remainder", "args": [{"input": "a"}, {"input": "b"}]});
    assert_eq!(first_form("rem")["results"], json!([{"when": true, "operand": "d", "formula": remainder}]));
    assert_eq!(first_form("elect")["convergence"], json!([{"when": true, "mask_operand": "member_mask"}]));
    assert_eq!(first_form("wgmma.fence")["queue"], json!({"name": "wgmma", "action": "fence", "operands": []}));
}

#[test]
fn the_schema_describes_every_name_that_the_tables_can_hold() {
    let schema = printed(&["spec", "--schema"]);
    assert_eq!(schema["properties"]["format"]["const"], SPEC["format"]);
    let described = |list: &str| members(&schema["$defs"][list]["anyOf"]).iter().map(|it| it["const"].clone());
    for (list, names) in [
        ("accepted", flag_names(Accepts::all().iter_names())),
        ("construct", flag_names(Constructs::all().iter_names())),
        ("effect_name", flag_names(Effects::all().iter_names())),
        ("step_name", Operation::ALL.iter().map(|(operation, ..)| variant_name(operation)).collect()),
    ] {
        assert_eq!(Value::from_iter(described(list)), json!(names));
    }
}
