//! Gets a verdict on each of many lines from few runs of ptxas.

use ptx_tables::TargetInfo;

use crate::ptxas::SHORT_RUN;
use crate::{Error, Exit, Header, Module, Ptxas, Run};

/// The most lines in one run. A fatal error wastes the writing of those after it, and a crash the whole run.
const WINDOW: usize = 1024;

/// How far ptxas takes the lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depth {
    /// `-arch=compute_XX`: fast, but a few faults show only in code generation.
    Parse,
    /// `-arch=sm_XX`, to confirm a line that passes [`Depth::Parse`], best alone. Needs [`Header::is_64_bit`].
    Assemble,
}

/// What ptxas makes of a line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It was part of a run that succeeded.
    Accepted,
    /// It has this error.
    Refused(String),
    /// It has this error, which took a run of its own to find.
    Fatal(String),
    /// ptxas crashes or hangs on it.
    Crashed,
}

impl Ptxas {
    /// The verdict on each line: one or more statements, with balanced braces, for [`Header::module`].
    ///
    /// # Errors
    /// If ptxas does not run, or does not take the header.
    pub fn judge(&self, header: Header, lines: &[&str], depth: Depth) -> Result<Vec<Verdict>, Error> {
        self.judge_in(&|lines| header.module(lines), header.target, lines, depth)
    }

    /// [`Ptxas::judge`] in another frame: `frame` makes a module for `target` from some of the lines.
    ///
    /// # Errors
    /// If ptxas does not run, or does not take what precedes the lines.
    pub fn judge_in(
        &self,
        frame: &dyn Fn(&[&str]) -> Module,
        target: &TargetInfo,
        lines: &[&str],
        depth: Depth,
    ) -> Result<Vec<Verdict>, Error> {
        let architecture = self.architecture(target).ok_or(Error::Target(target.name))?;
        let (parse, assemble) = (format!("-arch=compute_{architecture}"), format!("-arch=sm_{architecture}"));
        let options: &[&str] = if depth == Depth::Parse { &[&parse] } else { &[&assemble, "-O0"] };
        settle(lines.len(), |batch| {
            let module = frame(&batch.iter().map(|&index| lines[index]).collect::<Vec<_>>());
            let run = self.run(module.text.as_bytes(), options, SHORT_RUN)?;
            let frame_fault = run.errors.iter().find(|error| error.line.is_some_and(|line| line < module.first_line));
            match frame_fault {
                Some(error) if depth == Depth::Parse => {
                    let header = module.text.lines().take(2).collect::<Vec<_>>().join(" ");
                    Err(Error::Frame { header, message: error.text.clone() })
                }
                _ => Ok((run, module.first_line)),
            }
        })
    }
}

/// Decides `count` lines. `run` assembles those with the given indices, and tells the line number of the first.
fn settle(count: usize, mut run: impl FnMut(&[usize]) -> Result<(Run, usize), Error>) -> Result<Vec<Verdict>, Error> {
    let mut verdicts = vec![Verdict::Accepted; count];
    let all: Vec<usize> = (0..count).collect();
    let mut pending: Vec<Vec<usize>> = all.chunks(WINDOW).map(<[usize]>::to_vec).collect();
    // Lines that a failed run got past. Some errors come only at the end of a clean parse, so these run again.
    let mut survivors = Vec::new();

    while let Some(mut batch) = pending.pop().or_else(|| (!survivors.is_empty()).then(|| take_window(&mut survivors))) {
        let (result, first_line) = run(&batch)?;
        if result.exit == Exit::Accepted {
            continue;
        }

        let mut last_blamed = None;
        for error in &result.errors {
            let position = error.line.and_then(|line| line.checked_sub(first_line));
            let Some(position) = position.filter(|&position| position < batch.len()) else { continue };
            last_blamed = last_blamed.max(Some(position));
            let verdict = &mut verdicts[batch[position]];
            let text = match verdict {
                Verdict::Refused(first) => std::mem::take(first),
                _ => error.text.clone(),
            };
            *verdict = if error.fatal { Verdict::Fatal(text) } else { Verdict::Refused(text) };
        }

        if let Some(position) = last_blamed {
            let unread = batch.split_off(position + 1);
            survivors.extend(batch.into_iter().filter(|&index| verdicts[index] == Verdict::Accepted));
            let ended_early = result.exit != Exit::Refused || result.errors.iter().any(|e| e.fatal && e.line.is_some());
            if ended_early && !unread.is_empty() { pending.push(unread) } else { survivors.extend(unread) }
        } else if let [only] = batch[..] {
            verdicts[only] = match result.errors.first() {
                Some(error) if result.exit == Exit::Refused => Verdict::Fatal(error.text.clone()),
                _ => Verdict::Crashed,
            };
        } else {
            pending.push(batch.split_off(batch.len() / 2));
            pending.push(batch);
        }
    }
    Ok(verdicts)
}

fn take_window(lines: &mut Vec<usize>) -> Vec<usize> {
    lines.split_off(lines.len().saturating_sub(WINDOW))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Message;

    /// Acts as ptxas does on lines that are fine (`.`), wrong (`e`), fatal (`f`), crash it (`c`), or have a fault
    /// that shows only after a clean parse, with a line number (`l`) or without (`u`).
    fn imitate(lines: &[u8], batch: &[usize]) -> Run {
        let mut run = Run { exit: Exit::Refused, errors: Vec::new(), output: String::new(), cubin: Vec::new() };
        let error = |line, fatal, kind: u8| Message { line, fatal, text: char::from(kind).into() };
        let numbered = || batch.iter().map(|&index| lines[index]).zip(10..);
        for (kind, line) in numbered() {
            match kind {
                b'e' => run.errors.push(error(Some(line), false, kind)),
                b'f' => return Run { errors: [run.errors, vec![error(Some(line), true, kind)]].concat(), ..run },
                b'c' => return Run { exit: Exit::Crashed, ..run },
                _ => {}
            }
        }
        if run.errors.is_empty() {
            let late = numbered().filter(|(kind, _)| b"lu".contains(kind));
            run.errors.extend(late.map(|(kind, line)| error((kind == b'l').then_some(line), false, kind)));
        }
        Run { exit: if run.errors.is_empty() { Exit::Accepted } else { Exit::Refused }, ..run }
    }

    #[test]
    fn each_line_gets_the_verdict_that_it_gets_alone() {
        let mut rng = fastrand::Rng::with_seed(1);
        let lines: Vec<u8> = (0..3000).map(|_| *b"eeeeefclu".get(rng.usize(..60)).unwrap_or(&b'.')).collect();
        let verdicts = settle(lines.len(), |batch| Ok((imitate(&lines, batch), 10))).unwrap();
        for (&kind, verdict) in lines.iter().zip(verdicts) {
            let expected = match kind {
                b'.' => Verdict::Accepted,
                b'e' | b'l' => Verdict::Refused(char::from(kind).into()),
                b'f' | b'u' => Verdict::Fatal(char::from(kind).into()),
                _ => Verdict::Crashed,
            };
            assert_eq!(verdict, expected);
        }
    }

    #[test]
    fn ordinary_errors_share_a_run() {
        let (lines, mut runs) = (b".e".repeat(500), 0);
        let count_and_imitate = |batch: &[usize]| {
            runs += 1;
            Ok((imitate(&lines, batch), 10))
        };
        settle(lines.len(), count_and_imitate).unwrap();
        assert_eq!(runs, 2);
    }
}
