use ptx_ast::{Instruction, Module, Name, Visit, VisitMut, visit};

fn module(items: &str) -> Module {
    ptx_parser::Options::default().keep_unknown_instructions().parse(items).unwrap()
}

const ITEMS: &str = ".global .u64 g = generic(h) + 1; .alias m, n;
    .func (.reg .b32 r) f(.param .b32 s) {
        .loc 1 2 3, function_name text, inlined_at 1 1 1
        l: @p ld.v2.b32 {a, v.x}, [b+4];
        { t: .branchtargets l, many<2>; u: .calltargets f; setp.eq.and.b32 c|d, e+1, i[j], !k; frobnicate -w; }
    }
    .section .debug_str { text: .b32 end - text }";

#[test]
fn every_name_is_visited_in_source_order() {
    #[derive(Default)]
    struct Names(Vec<String>);

    impl Visit<'_> for Names {
        fn visit_name(&mut self, name: &Name) {
            self.0.push(name.to_string());
        }

        fn visit_declared_name(&mut self, name: &Name) {
            self.0.push(format!("{name}:"));
        }

        fn visit_debug_name(&mut self, name: &Name) {
            self.0.push(format!("({name})"));
        }

        fn visit_instruction(&mut self, instruction: &Instruction) {
            self.0.push(format!("<{}>", instruction.opcode().as_str()));
            visit::visit_instruction(self, instruction);
        }
    }
    let mut names = Names::default();
    names.visit_module(&module(ITEMS));
    let expected = "g: h m n f: r: s: (text) l: p <ld> a v b t: l u: f <setp> c d e i j k w (text) (end) (text)";
    assert_eq!(names.0.join(" "), expected);
}

#[test]
fn a_mutable_visit_changes_what_it_reaches() {
    struct Upper;

    impl VisitMut for Upper {
        fn visit_name_mut(&mut self, name: &mut Name) {
            *name = name.as_str().to_uppercase().into();
        }
    }
    let mut edited = module(".entry k() { { @p ld.v2.b32 {a, v.x}, [b+4]; } }");
    Upper.visit_module_mut(&mut edited);
    assert_eq!(edited, module(".entry k() { { @P ld.v2.b32 {A, V.x}, [B+4]; } }"));
}
