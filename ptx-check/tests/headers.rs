//! `requires` and `retarget`.

use ptx_ast::{ISA, Module, Version};
use ptx_check::{NewVersion, Retarget, check, codes, requires, retarget};

fn module(header: &str, body: &str) -> Module {
    let registers = ".reg .pred p; .reg .b32 r; .reg .b64 d;";
    ptx_parser::parse(&format!("{header}\n.entry k() {{ {registers} {body} }}")).unwrap()
}

fn obstacles(module: &Module, version: NewVersion, target: Option<&str>) -> Vec<&'static str> {
    let mut changed = module.clone();
    let Err(obstacles) = retarget(&mut changed, version, target) else { return Vec::new() };
    assert_eq!(&changed, module, "a refusal leaves the module alone");
    obstacles.iter().map(|obstacle| obstacle.code).collect()
}

#[test]
fn requires_agrees_with_check_under_every_header() {
    let bodies = [
        "ret;",
        "shfl.up.b32 r, r, 1, 0;",
        "mov.u32 r, %clusterid.x; ld.shared::cta.u32 r, [r];",
        "wgmma.fence.sync.aligned;",
        "mbarrier.arrive.b64 d, [d]; mbarrier.arrive.b64 _, [d];",
        "mad.f32 r, r, r, r; .pragma \"nounroll\";",
        ".target sm_70 nanosleep.u32 1;",
    ];
    for body in bodies {
        let mut module = module(".version 9.0 .target sm_90", body);
        let requirements = requires(&module);
        assert_eq!(requirements.diagnostics(), [], "{body}");
        assert!(requirements.targets().next().is_some(), "{body}");
        for target in ISA.targets {
            let mut passes = |version: &Version| {
                module.items[0] = (*version).into();
                module.items[1] = ptx_ast::Target::from(target.name).into();
                check(&module).is_empty()
            };
            let checked: Vec<_> = ISA.versions.iter().copied().filter(&mut passes).collect();
            assert_eq!(requirements.versions(target).collect::<Vec<_>>(), checked, "{body} on {}", target.name);
        }
    }
}

#[test]
fn requires_names_the_first_statement_of_each_kind() {
    let module = module(".version 9.0 .target sm_80", "redux.sync.add.u32 r, r, -1; redux.sync.add.u32 r, r, 1; ret;");
    let requirements = requires(&module);
    let [need] = requirements.needs() else { panic!("{:?}", requirements.needs()) };
    assert_eq!(need.to_string(), "`redux.sync.add.u32`");
    assert_eq!(need.describe_targets(), "sm_80 or later");
    assert_eq!(need.origin(), module.functions().next().unwrap().body.as_ref().unwrap()[3].origin());
}

#[test]
fn the_documented_version_can_be_higher() {
    let (requirements, target) = (requires(&module(".version 9.0 .target sm_70", "")), ISA.target("sm_70").unwrap());
    assert_eq!(requirements.lowest_version(target), Some(Version::new(5, 1)));
    assert_eq!(requirements.lowest_documented_version(target), Some(Version::new(6, 0)));

    let requirements = requires(&module(".version 9.0 .target sm_60", "shfl.sync.up.b32 r, r, 1, 0, -1;"));
    assert_eq!(requirements.lowest_documented_version(ISA.target("sm_60").unwrap()), Some(Version::new(6, 0)));
}

#[test]
fn retarget_changes_only_the_header() {
    let body = "ld.shared::cta.u32 r, [r];";
    for (version, target, header) in [
        (NewVersion::Lowest, None, ".version 7.8 .target sm_80, texmode_unified"),
        (NewVersion::Keep, Some("sm_75"), ".version 8.0 .target sm_75, texmode_unified"),
        (NewVersion::Keep, Some("sm_100"), ".version 8.6 .target sm_100, texmode_unified"),
        (NewVersion::Exactly(Version::new(9, 0)), None, ".version 9.0 .target sm_80, texmode_unified"),
    ] {
        let mut changed = module(".version 8.0 .target sm_80, texmode_unified", body);
        retarget(&mut changed, version, target).unwrap();
        assert_eq!(changed, module(header, body));
    }
}

#[test]
fn retarget_lists_what_stands_in_the_way() {
    let modern = module(".version 8.0 .target sm_80", "ld.shared::cta.u32 r, [r]; redux.sync.add.u32 r, r, -1;");
    assert_eq!(obstacles(&modern, NewVersion::Exactly(Version::new(7, 7)), None), [codes::VERSION]);
    assert_eq!(obstacles(&modern, NewVersion::Lowest, Some("sm_75")), [codes::TARGET]);
    assert_eq!(obstacles(&modern, NewVersion::Keep, Some("sm_81")), [codes::HEADER]);
    let old = module(".version 6.0 .target sm_60", "shfl.up.b32 r, r, 1, 0;");
    assert_eq!(obstacles(&old, NewVersion::Keep, Some("sm_80")), [codes::REMOVED]);
}

#[test]
fn retarget_refuses_to_change_results() {
    let moved = |old: &str, body, new| {
        obstacles(&module(&format!(".version 2.3 .target {old}"), body), NewVersion::Keep, Some(new))
    };
    assert_eq!(moved("sm_13", "{ add.f32 r, r, r; }", "sm_20"), [codes::CHANGES_RESULTS]);
    assert_eq!(moved("sm_20", "setp.eq.f32 p, r, r;", "sm_13"), [codes::CHANGES_RESULTS]);
    assert_eq!(moved("sm_13", "mad.ftz.f32 r, r, r, r;", "sm_20"), [codes::CHANGES_RESULTS]);
    assert_eq!(moved("sm_12, map_f64_to_f32", "add.f64 d, d, d;", "sm_13"), [codes::CHANGES_RESULTS]);
    assert_eq!(moved("sm_13", "add.f64 d, d, d;", "sm_12"), [codes::CHANGES_RESULTS]);
    assert_eq!(moved("sm_20", ".target sm_13", "sm_21"), [codes::CHANGES_RESULTS]);
    assert!(moved("sm_13", "add.ftz.f32 r, r, r; mov.f32 r, r; add.f64 d, d, d;", "sm_20").is_empty());
    assert!(moved("sm_10, map_f64_to_f32", "add.u32 r, r, r;", "sm_20").is_empty());
}

#[test]
fn retarget_keeps_warps_in_step() {
    let moved = |old: &str, body, new| {
        obstacles(&module(&format!(".version 6.2 .target {old}"), body), NewVersion::Keep, Some(new))
    };
    for body in
        ["ld.volatile.shared.u32 r, [r];", "st.volatile.u32 [d], r;", "vote.all.pred p, p;", "activemask.b32 r;"]
    {
        assert_eq!(moved("sm_61", body, "sm_70"), [codes::CHANGES_RESULTS], "{body}");
        assert_eq!(
            [moved("sm_50", body, "sm_61"), moved("sm_70", body, "sm_72"), moved("sm_70", body, "sm_61")].concat(),
            [""; 0]
        );
    }
    assert_eq!(moved("sm_61", "ld.shared.u32 r, [r]; vote.sync.all.pred p, p, -1;", "sm_90"), [""; 0]);

    let mut change = Retarget::default();
    (change.target, change.allow_changed_results) = (Some("sm_90"), true);
    assert_eq!(change.apply(&mut module(".version 6.2 .target sm_61", "st.volatile.u32 [d], r;")), Ok(Vec::new()));
}

#[test]
fn retarget_keeps_what_a_version_decides() {
    let old = |version: &str, body: &str| {
        let text = format!(".version {version} .target sm_13 .entry k() {{ .reg .f32 f; .reg .f64 d; {body} }}");
        ptx_parser::parse(&text).unwrap()
    };
    let exactly = |major, minor| NewVersion::Exactly(Version::new(major, minor));
    let widen = "cvt.f64.f32 d, f;";
    assert_eq!(obstacles(&old("1.4", widen), exactly(2, 3), None), [codes::CHANGES_RESULTS]);
    assert_eq!(obstacles(&old("2.3", widen), exactly(1, 4), None), [codes::CHANGES_RESULTS]);
    assert_eq!(obstacles(&old("1.4", "cvt.rni.f32.f32 f, f;"), exactly(2, 3), None), [""; 0]);

    let mut lowered = old("2.3", widen);
    retarget(&mut lowered, NewVersion::Lowest, None).unwrap();
    assert_eq!(lowered.version(), Some(Version::new(1, 5)));
}

#[test]
fn faults_that_no_header_cures_do_not_stand_in_the_way() {
    let body = "call (r), _optix_get_launch_index_x, (); ld.shared::cta.u32 r, [nowhere];";
    let mut faulty = module(".version 9.0 .target sm_80", body);
    assert!(check(&faulty)[0].help.as_ref().is_some_and(|help| help.contains("OptiX")));
    assert!(requires(&faulty).is_complete());

    let mut change = Retarget::default();
    change.version = NewVersion::Lowest;
    assert_eq!(change.apply(&mut faulty).unwrap().len(), 2);
    assert_eq!(faulty.version(), Some(Version::new(7, 8)));
    assert_eq!(obstacles(&faulty, NewVersion::Exactly(Version::new(7, 7)), None), [codes::VERSION]);
}

#[test]
fn a_version_newer_than_the_spec_is_no_obstacle() {
    let mut newer = module(".version 99.0 .target sm_89", "");
    let requirements = requires(&newer);
    assert_eq!(requirements.diagnostics(), []);
    assert_eq!(requirements.lowest_version(newer.target().unwrap()), Some(Version::new(7, 8)));
    retarget(&mut newer, NewVersion::Keep, Some("sm_90")).unwrap();
    assert_eq!(newer, module(".version 99.0 .target sm_90", ""));
}
