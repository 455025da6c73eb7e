//! Asks ptxas for verdicts, and writes instances of the spec to ask about.
//!
//! [`Ptxas`] runs one assembler, and [`Ptxas::judge`] gets a [`Verdict`] on each of many lines from few runs. A
//! [`Generator`] writes those lines from any [`Isa`](ptx_tables::Isa), also one loaded at run time: an [`Instance`] of
//! a form, or a near miss of one. A [`Header`] puts them in a module that declares every name they use.
//!
//! ```no_run
//! use ptx_oracle::{Depth, Generator, Ptxas, Style};
//!
//! fn probe(isa: &'static ptx_tables::Isa) -> Result<(), ptx_oracle::Error> {
//!     let ptxas = Ptxas::open("ptxas")?;
//!     let mut generator = Generator::new(isa, ptxas.newest_version(), 1);
//!     let info = isa.instruction("min").unwrap();
//!     for mnemonic in generator.mnemonics(info, &info.forms[0], 10) {
//!         let instance = generator.instance(mnemonic, &info.forms[0], Style::Plain).unwrap();
//!         let header = generator.boundaries(&instance).home();
//!         println!("{instance} {:?}", ptxas.judge(header, &[&instance.to_string()], Depth::Parse)?[0]);
//!     }
//!     Ok(())
//! }
//! ```

mod boundaries;
mod combinations;
mod frame;
mod generator;
mod instance;
mod judge;
mod mutate;
mod operands;
mod ptxas;

pub use boundaries::Boundaries;
pub use fastrand::Rng;
pub use frame::{Header, Module};
pub use generator::Generator;
pub use instance::{Instance, Line, Operand};
pub use judge::{Depth, Verdict};
pub use operands::Style;
pub use ptxas::{Error, Exit, Message, Ptxas, Run};
