//! A tree that passes `check` prints as itself, however it was made.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use fastrand::Rng;
use ptx::ast::*;
use ptx::{check, codes, parse, print};
use serde_json::Value as Json;

const HEADER: &str = ".version 8.0 .target sm_80 .address_size 64";

fn with_operand(operand: impl Into<Operand>) -> Module {
    let mut module = parse(&format!("{HEADER} .entry k() {{ .reg .b64 d; }}")).unwrap();
    let body = module.functions_mut().next().unwrap().body.as_mut().unwrap();
    body.push(instructions::Mov::new(Type::B64, "d", operand).into());
    module
}

fn error_codes(module: &Module) -> Vec<&'static str> {
    check(module).iter().filter(|fault| fault.is_error()).map(|fault| fault.code).collect()
}

fn assert_prints_as_itself(module: &Module) {
    let text = print(module);
    let again = parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let difference = again.items.iter().zip(&module.items).find(|(read, built)| read != built);
    assert!(again == *module, "{difference:?}\n{text}");
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(&again), hasher.hash_one(module), "{text}");
}

fn random_expr(rng: &mut Rng, depth: u32) -> Expr {
    use BinaryOp::*;
    const BINARY: [BinaryOp; 8] = [Multiply, Add, Subtract, ShiftLeft, Less, Equal, BitXor, Or];
    const UNARY: [UnaryOp; 5] = [UnaryOp::Plus, UnaryOp::Minus, UnaryOp::Not, UnaryOp::Complement, UnaryOp::ToUnsigned];
    let inner = |rng: &mut Rng| random_expr(rng, depth - 1);
    match rng.u8(..6) {
        0 => rng.i32(-3..9).into(),
        _ if depth == 0 => rng.u8(..9).into(),
        1 => Expr::Unary(rng.choice(UNARY).unwrap(), Box::new(inner(rng))),
        2 => Expr::Conditional(Box::new([inner(rng), inner(rng), inner(rng)])),
        3 => Expr::Parenthesized(Box::new(inner(rng))),
        _ => {
            let rest = (0..rng.u8(..4)).map(|_| (rng.choice(BINARY).unwrap(), inner(rng))).collect();
            Expr::Chain(Box::new(Chain { first: inner(rng), rest }))
        }
    }
}

#[test]
fn an_expression_prints_with_its_value() {
    let chain = Chain { first: 1.into(), rest: vec![(BinaryOp::Add, 2.into()), (BinaryOp::Multiply, 3.into())] };
    assert_eq!(Expr::Chain(Box::new(chain)).to_string(), "(1 + 2) * 3");

    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let built = random_expr(&mut rng, 3);
        let read = ptx::parser::parse_expr(&built.to_string()).unwrap();
        assert_eq!((read.evaluate(), &read), (built.evaluate(), &built), "{built}");
        let module = with_operand(built);
        assert_eq!(error_codes(&module), [""; 0], "{module}");
        assert_prints_as_itself(&module);
    }
}

#[test]
fn what_would_not_parse_is_refused() {
    let operator = |index: usize| [BinaryOp::Add, BinaryOp::Multiply][index % 2];
    let deep = (0..600).fold(Expr::from(1), |left, index| Expr::binary(left, operator(index), 1));
    assert_eq!(error_codes(&with_operand(deep)), [codes::LIMIT]);

    let mut module = with_operand(1);
    module.items.push(Section { name: "debug_info".into(), entries: Vec::new() }.into());
    assert_eq!(error_codes(&module), [codes::SYNTAX]);
}

#[test]
fn a_string_is_the_operand_that_it_spells() {
    let operands =
        "%r1 %tid.x _ 7 -1 0xFFU 1.0 -2.5e3 0f3F800000 WARP_SZ !p -a -a.b0 a+4 a+-4 [%rd1] [a+8] [16] [a].unified
        a[2] a[i+1] {a,b} {a.x,_,1} d|p {a,b}|p d|_ [t,{x,y}] [t,s,{x}] () (a,b)";
    for text in operands.split_whitespace() {
        assert_eq!(Operand::from(text), ptx::parse_operand(text).unwrap(), "{text}");
    }
    for text in ["my name", "a; trap", "[a", "1.0.x.y", "[a-4]"] {
        assert_eq!(Operand::from(text), Operand::Name(Name::new(text)), "{text}");
    }
}

#[test]
fn json_of_the_deepest_trees_reads_back() {
    for depth in [1, 5, 7, 23, 25, 41, 120] {
        let nested = |open: &str, middle: &str, close: &str, depth| open.repeat(depth) + middle + &close.repeat(depth);
        let constant = nested("(1 | 2 + -", "3", ")", depth / 2);
        let statements =
            format!("mov.b32 {{a, b}}, [c+{constant}]; .global .b8 g = {};", nested("{0, ", "1+(2)", "}", depth));
        let module =
            parse(&format!(".entry k() {{ {} }}", nested("{ trap;\n\n", &statements, "exit; {} }", depth))).unwrap();
        let again: Module = serde_json::from_str(&serde_json::to_string(&module).unwrap()).unwrap();
        assert_eq!(print(&again), print(&module), "{depth}");
    }
    for flat in
        [r#"{"Flat": []}"#, r#"{"Flat": ["WarpSize", "WarpSize"]}"#, r#"{"Flat": [{"Parenthesized": "WarpSize"}]}"#]
    {
        assert!(serde_json::from_str::<Expr>(flat).is_err(), "{flat}");
    }
}

/// Calls `visit` with each part of a tree's JSON, and the key or variant that it stands under.
fn for_each_part(json: &mut Json, key: &str, visit: &mut impl FnMut(&str, &mut Json)) {
    match json {
        Json::Array(elements) => elements.iter_mut().for_each(|it| for_each_part(it, &format!("{key}[]"), visit)),
        Json::Object(fields) => fields.iter_mut().for_each(|(key, it)| for_each_part(it, key, visit)),
        _ => {}
    }
    visit(key, json);
}

fn mutate(part: &mut Json, others: &[Json], rng: &mut Rng) {
    const NAMES: [&str; 12] =
        ["", "_", "1", "a.b", ".x", "WARP_SZ", ".b8", ".f32", ".v8", ".shared::cta", ".tex", "a\nb"];
    match (rng.u8(..5), &mut *part) {
        (0, Json::Array(elements)) => elements.truncate(rng.usize(..=elements.len())),
        (1, Json::Array(elements)) => elements.extend(rng.choice(elements.clone())),
        (0, Json::String(text)) => *text = rng.choice(NAMES).unwrap().into(),
        (_, Json::Bool(flag)) => *flag = !*flag,
        (0, _) => *part = Json::Null,
        _ => *part = rng.choice(others).unwrap().clone(),
    }
}

/// Through JSON, any part of a tree can take the place of any other of its type.
#[test]
fn a_tree_with_parts_of_others_is_refused_or_prints_as_itself() {
    const ROUNDS: usize = 10_000;
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/accept")).unwrap();
    let mut paths: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read = |path| parse(&String::from_utf8_lossy(&std::fs::read(path).unwrap())).unwrap();
    let mut trees: Vec<_> = paths.iter().map(|path| serde_json::to_value(read(path)).unwrap()).collect();
    let mut parts = BTreeMap::<String, BTreeMap<String, Json>>::new();
    for tree in &mut trees {
        for_each_part(tree, "", &mut |key, part| {
            _ = parts.entry(key.into()).or_default().insert(part.to_string(), part.clone())
        });
    }
    let parts: BTreeMap<_, Vec<_>> =
        parts.into_iter().map(|(key, parts)| (key, parts.into_values().collect())).collect();

    let (mut rng, mut passed, mut unprintable) = (Rng::with_seed(1), 0, 0);
    for original in trees.iter().cycle().take(ROUNDS) {
        let (mut tree, mut count) = (original.clone(), 0);
        for_each_part(&mut tree, "", &mut |_, _| count += 1);
        let (chosen, mut index) = ([rng.usize(..count), rng.usize(..2 * count)], 0);
        for_each_part(&mut tree, "", &mut |key, part| {
            if chosen.contains(&index) {
                mutate(part, &parts[key], &mut rng);
            }
            index += 1;
        });
        let Ok(module) = serde_json::from_value(tree) else { continue };
        let errors = error_codes(&module);
        if errors.is_empty() {
            assert_prints_as_itself(&module);
            passed += 1;
        }
        unprintable += usize::from(errors == [codes::SYNTAX]);
    }
    assert!(passed > ROUNDS / 10 && unprintable > 10, "{passed} trees pass, and {unprintable} have no text");
}
