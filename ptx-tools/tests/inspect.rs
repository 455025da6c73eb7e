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
    let expected = "PTX 8.0 for sm_80: 2 kernels, laid out for sm_80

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
