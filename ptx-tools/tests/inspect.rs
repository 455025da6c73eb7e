//! `info`, `cfg`, `extract` and `dump`, as a user runs them.

mod common;

use common::run;
use serde_json::{Value, json};

const MODULE: &str = ".version 8.0
.target sm_80
.address_size 64
.func unused() { ret; }
.visible .entry _Z5scalePfi(.param .u32 n, .param .align 128 .b8 map[128]) .maxntid 256
{
    .reg .pred p;
    .shared .b32 tile[8];
    @p bra done;
    trap;
done:
    ret;
}
.entry f() { ret; }
";

#[test]
fn info_prints_a_table() {
    let expected = "PTX 8.0 for sm_80: 2 kernels and 1 function, laid out for sm_80

_Z5scalePfi
  demangled      scale(float*, int)
  instructions   3
  launch bounds  .maxntid 256, 1, 1
  shared memory  32 bytes
  parameters     160 bytes
    offset    size  align  type      name
         0       4      4  .u32      n
        32     128    128  .b8[128]  map

f
  instructions   1
  shared memory  0 bytes
  parameters     0 bytes

.func unused
  instructions   1

5 instructions
  3  ret
  1  bra
  1  trap
";
    assert_eq!(run(&["info", "-"], MODULE), (0, expected.into(), String::new()));
}

#[test]
fn info_prints_json_for_any_architecture() {
    let info: Value = serde_json::from_str(&run(&["info", "--format", "json", "--arch", "sm_90"], MODULE).1).unwrap();
    assert_eq!((&info["version"], &info["target"]), (&json!("8.0"), &json!("sm_80")));
    let expected = json!({"name": "map", "type": ".b8[128]", "offset": 0x70, "size": 128, "align": 128});
    assert_eq!(info["kernels"][0]["params"][1], expected);
    assert_eq!(run(&["info", "--arch", "sm_91"], MODULE).0, 2);
    assert_eq!(run(&["info"], ".version 8.0 .target sm_91").0, 1);
}

const LINKED: &str = ".version 8.0 .target sm_80 .address_size 64
.extern .func _Z3logi(.param .b32 a);
.extern .global .u32 count;
.visible .func (.param .b32 status) scale(.param .align 8 .b8 pair[16], .reg .v2 .f32 x) { call _Z3logi, (1); }
.entry k(.param .u64 .ptr .global .align 16 a, .param .u64 .ptr b, .param .u64 n) { st.u32 [count], 0; call lost; }
";

#[test]
fn info_shows_functions_pointers_and_undefined_names() {
    let expected = "PTX 8.0 for sm_80: 1 kernel and 1 function, laid out for sm_80

k
  instructions   2
  shared memory  0 bytes
  parameters     24 bytes
    offset    size  align  type                         name
         0       8      8  .u64 .ptr .global .align 16  a
         8       8      8  .u64 .ptr                    b
        16       8      8  .u64                         n

.visible .func scale
  instructions   1
  returns        .param .b32 status
  parameters     .param .align 8 .b8 pair[16]
                 .reg .v2 .f32 x

used but not defined
  _Z3logi: a function, log(int)
  count: a `.global .u32` variable
  lost: not declared

3 instructions
  2  call
  1  st
";
    assert_eq!(run(&["info"], LINKED), (0, expected.into(), String::new()));
}

#[test]
fn info_has_the_same_in_json() {
    let expected = json!({
        "file": "<stdin>", "version": "8.0", "target": "sm_80", "arch": "sm_80",
        "kernels": [{
            "name": "k", "demangled": null, "linkage": null, "instructions": 2, "opcodes": {"call": 1, "st": 1},
            "params": [
                {"name": "a", "type": ".u64", "offset": 0, "size": 8, "align": 8, "ptr": {"space": ".global", "align": 16}},
                {"name": "b", "type": ".u64", "offset": 8, "size": 8, "align": 8, "ptr": {"space": null, "align": null}},
                {"name": "n", "type": ".u64", "offset": 16, "size": 8, "align": 8},
            ],
            "param_bytes": 24, "launch_bounds": {}, "shared": [], "shared_bytes": 0, "dynamic_shared": false,
        }],
        "functions": [{
            "name": "scale", "demangled": null, "linkage": ".visible", "instructions": 1, "opcodes": {"call": 1},
            "results": [{"name": "status", "space": ".param", "type": ".b32", "size": 4, "align": 4}],
            "params": [
                {"name": "pair", "space": ".param", "type": ".b8[16]", "size": 16, "align": 8},
                {"name": "x", "space": ".reg", "type": ".v2 .f32", "size": 8, "align": 8},
            ],
        }],
        "undefined": [
            {"name": "_Z3logi", "demangled": "log(int)", "kind": "function"},
            {"name": "count", "demangled": null, "kind": "variable"},
            {"name": "lost", "demangled": null, "kind": "undeclared"},
        ],
        "opcodes": {"call": 2, "st": 1},
    });
    assert_eq!(serde_json::from_str::<Value>(&run(&["info", "--format", "json"], LINKED).1).unwrap(), expected);
}

#[test]
fn cfg_prints_dot_or_locates_a_missing_label() {
    let (status, dot, _) = run(&["cfg", "--kernel", "_Z5scalePfi"], MODULE);
    assert!(status == 0 && dot.starts_with("digraph \"_Z5scalePfi\" {") && dot.matches("->").count() == 4, "{dot}");
    let (status, _, messages) = run(&["cfg"], &MODULE.replace("done:", ""));
    assert!(status == 1 && messages.contains("<stdin>:9:12"), "{messages}");
}

#[test]
fn extract_prints_one_kernel_or_the_near_names() {
    let (status, text, _) = run(&["extract", "--kernel", "f"], MODULE);
    assert_eq!((status, ptx::parse(&text).unwrap().functions().count()), (0, 1));
    let (status, text, messages) = run(&["extract", "--kernel", "scale"], MODULE);
    assert!(status == 2 && text.is_empty() && messages.contains("`_Z5scalePfi`"), "{messages}");
}

#[test]
fn a_dump_reads_back_as_the_same_module() {
    let read: ptx::Module = serde_json::from_str(&run(&["dump"], MODULE).1).unwrap();
    assert_eq!(read, ptx::parse(MODULE).unwrap());
}
