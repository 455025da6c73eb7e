//! `cargo xtask package`: packages the crates, and uses them as a stranger would, from archives and from git.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::{cargo, output_of, root};

const SAMPLE: &str = "tests/cases/accept/call_register_arguments.ptx";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A program with one dependency. It gets the sample's text in `text`.
struct User {
    package: &'static str,
    /// What it calls the package, and the features that it turns on.
    name: &'static str,
    features: &'static [&'static str],
    body: &'static str,
    /// What it must print, given the sample's tree.
    expected: fn(&ptx::Module) -> String,
}

static USERS: [User; 4] = [
    User {
        package: "ptx",
        name: "ptx",
        features: &[],
        body: r#"print!("{}", ptx::print(&ptx::parse(text).unwrap()));"#,
        expected: ptx::print,
    },
    User {
        package: "ptx-isa-parser",
        name: "ptx-isa-parser",
        features: &[],
        body: r#"print!("{}", ptx_parser::parse(text).unwrap().items.len());"#,
        expected: |module| module.items.len().to_string(),
    },
    User {
        package: "ptx",
        name: "renamed",
        features: &["macros"],
        body: r#"
            mod facade { pub use renamed::ptx as assembly; }
            let module = renamed::emit::ModuleBuilder::new("sm_70");
            let (k, ty) = (module.kernel("k"), renamed::ast::Type::U32);
            let x = k.reg(ty);
            facade::assembly!(k, "mov.u32 #x, %tid.x;  add.#ty #x, #x, 1;");
            print!("{}", renamed::print(&module.finish().unwrap()).contains("add.u32"));
        "#,
        expected: |_| "true".into(),
    },
    User {
        package: "ptx-emit",
        name: "ptx-emit",
        features: &[],
        body: r#"
            let module = ptx_emit::ModuleBuilder::new("sm_70");
            module.kernel("empty");
            print!("{}", module.finish().unwrap().functions().count());
        "#,
        expected: |_| "1".into(),
    },
];

/// Where the crates come from.
struct Origin {
    name: &'static str,
    /// The entry of a dependency that says where it is.
    dependency: String,
    /// The arguments that tell `cargo install` where `ptx-tools` is.
    install: Vec<String>,
    /// The project's `.cargo/config.toml`.
    config: String,
    users: &'static [User],
}

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let sample = root().join(SAMPLE);
    let module = ptx::parse(&fs::read_to_string(&sample)?)?;
    // In a folder that it has used before, `cargo package` verifies against the archives of that earlier run.
    let builds = scratch.path().join("target");

    for origin in [archives(scratch.path(), &builds)?, git_repository(scratch.path())?] {
        let home = scratch.path().join(origin.name);
        write(&home.join(".cargo/config.toml"), &origin.config)?;
        for user in origin.users {
            println!("a project that depends on `{}` alone, as `{}`, from {}", user.package, user.name, origin.name);
            let project = home.join(user.name);
            let manifest = "[package]\nname = \"user\"\nedition = \"2024\"\n\n[dependencies]\n";
            let User { package, name, features, .. } = user;
            let renaming = if name == package { String::new() } else { format!("package = {package:?}, ") };
            let dependency = format!("{name} = {{ {renaming}features = {features:?}, {} }}", origin.dependency);
            write(&project.join("Cargo.toml"), format!("{manifest}{dependency}\n"))?;
            let main = format!("fn main() {{ let text = include_str!({sample:?}); {} }}\n", user.body);
            write(&project.join("src/main.rs"), &main)?;
            let printed = output_of(cargo(&project).args(["run", "--target-dir"]).arg(&builds))?;
            ensure!(printed == (user.expected)(&module), "it prints:\n{printed}");
        }

        println!("`cargo install` of `ptx-tools`, from {}", origin.name);
        let mut install = cargo(&home);
        install.args(["install", "--debug", "--config", ".cargo/config.toml"]).args(&origin.install);
        output_of(install.arg("--root").arg(&home).arg("--target-dir").arg(&builds))?;
        let tool = |command| output_of(Command::new(home.join("bin/ptx-tools")).arg(command).arg(&sample));
        ensure!(tool("fmt")? == ptx::print(&module), "`ptx-tools fmt` prints something else");
        tool("check")?;
    }
    upgrade_without_checkout(scratch.path(), &builds)?;
    println!("passed");
    Ok(())
}

/// Installs `ptx-codegen` from its archive, and adds an instruction with it.
fn upgrade_without_checkout(scratch: &Path, builds: &Path) -> Result<()> {
    println!("`cargo install` of `ptx-codegen`, from archives");
    let (home, package) = (scratch.join("archives"), scratch.join(format!("crates/ptx-codegen-{VERSION}")));
    let mut install = cargo(&home);
    install.args(["install", "--debug", "--config", ".cargo/config.toml", "--path"]).arg(package);
    output_of(install.arg("--root").arg(&home).arg("--target-dir").arg(builds))?;

    let codegen = |arguments: &str| {
        let mut command = Command::new(home.join("bin/ptx-codegen"));
        command.args(arguments.split(' ')).current_dir(&home);
        command
    };
    write(&home.join("manual.txt"), "Syntax\n  frob.u32 d, a;\n")?;
    let drafting = codegen("import manual.txt --drafts extra").output()?;
    ensure!(drafting.status.code() == Some(1), "`import` finds nothing new: {drafting:?}");
    let changes = output_of(&mut codegen("diff --extra extra"))?;
    ensure!(changes.contains("struct Frob"), "`diff` prints:\n{changes}");
    output_of(&mut codegen("import manual.txt --extra extra")).map(drop)
}

/// Packages the crates, and puts the unpacked archives in the place of the registry's.
fn archives(scratch: &Path, target: &Path) -> Result<Origin> {
    println!("`cargo package`");
    let mut package = cargo(root());
    // Neither is published as a crate. xtask compiles the examples from outside its folder.
    package.args(["package", "--workspace", "--exclude", "xtask", "--exclude", "ptx-python"]);
    package.args(["--allow-dirty", "--target-dir"]).arg(target);
    output_of(&mut package)?;

    let (crates, suffix) = (scratch.join("crates"), format!("-{VERSION}.crate"));
    fs::create_dir(&crates)?;
    let unpacked = |name: &str| crates.join(format!("{name}-{VERSION}"));
    let mut config = "[patch.crates-io]\n".to_owned();
    for entry in fs::read_dir(target.join("package"))? {
        let path = entry?.path();
        let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(&suffix)) else { continue };
        output_of(Command::new("tar").arg("-xmzf").arg(&path).current_dir(&crates))?;
        config += &format!("{name} = {{ path = {:?} }}\n", unpacked(name));
    }
    let install = vec!["--path".into(), unpacked("ptx-tools").display().to_string()];
    Ok(Origin { name: "archives", dependency: format!("version = \"={VERSION}\""), install, config, users: &USERS })
}

/// Commits the working tree to a new repository.
fn git_repository(scratch: &Path) -> Result<Origin> {
    let repository = scratch.join("repository");
    let git = |folder: &Path, arguments: &[&str]| output_of(Command::new("git").args(arguments).current_dir(folder));
    let files = git(root(), &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    for file in files.split_terminator('\0').map(PathBuf::from).filter(|file| root().join(file).is_file()) {
        write(&repository.join(&file), fs::read(root().join(&file))?)?;
    }
    git(&repository, &["init"])?;
    git(&repository, &["add", "."])?;
    git(&repository, &["-c", "user.name=xtask", "-c", "user.email=xtask@localhost", "commit", "--message=Copy"])?;

    let url = format!("file://{}", repository.display());
    let dependency = format!("git = {url:?}");
    Ok(Origin {
        name: "git",
        dependency,
        install: vec!["--git".into(), url, "ptx-tools".into()],
        config: String::new(),
        users: &USERS[..1],
    })
}

fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::create_dir_all(path.parent().context("a file has a folder")?)?;
    Ok(fs::write(path, contents)?)
}
