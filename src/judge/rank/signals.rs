//! What can count for or against a line as the cause, and by how much. `patterns explain` prints these.

macro_rules! signals {
    ($($name:ident $weight:literal $label:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Signal {
            $($name,)+
        }

        impl Signal {
            const ALL: &[Self] = &[$(Self::$name,)+];

            pub fn weight(self) -> f32 {
                match self {
                    $(Self::$name => $weight,)+
                }
            }

            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$name => $label,)+
                }
            }
        }
    };
}

signals! {
    OwnPattern 8.0 "matches one of your patterns",
    KnownCause 5.0 "matches a known cause",
    KnownSymptom -1.0 "matches a known symptom",
    KnownNoise -7.0 "matches known noise",
    RunnerVerdict 4.0 "is the runner's own reason for ending the step",
    Annotation 2.0 "is an error annotation",

    ErrorLabel 2.0 "is labelled as an error",
    ErrorPrefix 0.7 "has a wrapper's error prefix",
    Exception 2.5 "names an exception",
    FailMark 2.0 "is marked as failed",
    Place 1.2 "starts with a place in a file",
    Trouble 1.5 "says that something went wrong",
    Reason 0.8 "says why",
    DiffHeading 3.0 "opens a diff",

    Warning -2.0 "is only a warning",
    Chatter -2.5 "is a note, a hint or progress",
    Frame -4.0 "is a stack frame",
    Quotation -3.0 "quotes source code or data",
    Command -5.0 "echoes a command",
    Passing -6.0 "reports a success",
    Wrapper -3.5 "only passes on an exit code or a count",
    Count 0.0 "counts failures",
    Vague -2.0 "says that something failed, but not why",
    Heading -1.0 "says little by itself",
    Logged -1.0 "comes from a program's own logger",

    FirstOfKind 1.3 "is the first diagnostic of its kind",
    Repeat -1.5 "follows others of its kind",
    Replayed -2.0 "is a copy of an earlier line",
    OpensBurst 0.5 "opens the step's closing run of errors",
    Announced 2.0 "follows a line that announces the cause",
    LastWords 1.0 "is the last thing of substance that the step printed",
    Epilogue -2.0 "comes after the tool's closing summary",
    AgreesWithSummary 1.0 "is of the kind that the step's summary reports",
    InFailedTest 1.0 "is part of a failed test's report",
    Preview -1.5 "names a test that is reported in full further on",
    OutsideFailedTests -2.0 "lies outside the reports of the tests that failed",
    Survived -3.5 "is followed by other work, so the step outlived it",
    AfterFault -3.5 "is a transient fault after a lasting one",
    Aftermath -4.0 "is only about reporting on work that failed",
    Reported 2.0 "is the failure that the step goes on to report",
    OnlyComplaint 2.5 "is the only sign of failure near the step's end",
    InProbe 0.0 "comes from a trial that the configuration outlived",
    Ignored 0.0 "is an exception that the program printed and ignored",
    OpensMessage 0.0 "opens a message whose every line has an error prefix",
    FatalWarning 0.0 "is the worst that the failed step printed",
    OtherTask -5.0 "comes from a task or build step that did not fail",
    InRecoveredTest -14.0 "is about a test that passed on a re-run",
    Tolerated -10.0 "comes from a command whose failure the script went past",
    InPassingTwin -4.0 "also appears in a passing job",
}

impl Signal {
    /// The signals that this one brings with it, and those that no longer count beside it. So a pass only ever adds to
    /// what is known of a line.
    fn relations(self) -> (&'static [Self], &'static [Self]) {
        use Signal::*;
        match self {
            // A pattern knows better than the line's looks do.
            KnownCause => (&[], &[KnownSymptom, Wrapper, Count, Heading, Chatter, Logged, FailMark, Vague, Reason]),
            OwnPattern => (&[], &[Quotation, Frame, Command, Passing]),
            OpensMessage => (&[ErrorLabel], &[ErrorPrefix]),
            FatalWarning => (&[Place], &[Warning]),
            Aftermath => (&[], &[KnownCause]),
            InProbe | Tolerated => (&[Survived], &[]),
            Count => (&[Wrapper], &[]),
            _ => (&[], &[]),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Signals {
    present: u64,
    overruled: u64,
}

impl Signals {
    pub fn add(&mut self, signal: Signal) {
        let bits = |signals: &[Signal]| signals.iter().fold(0, |bits, &signal| bits | 1 << signal as u64);
        let (implied, overruled) = signal.relations();
        self.present |= bits(&[signal]) | bits(implied);
        self.overruled |= bits(overruled);
    }

    pub fn add_if(&mut self, signal: Signal, holds: bool) {
        if holds {
            self.add(signal);
        }
    }

    pub fn has(self, signal: Signal) -> bool {
        self.present & !self.overruled & (1 << signal as u64) != 0
    }

    pub fn any(self, signals: &[Signal]) -> bool {
        signals.iter().any(|&signal| self.has(signal))
    }

    pub fn iter(self) -> impl Iterator<Item = Signal> {
        Signal::ALL.iter().copied().filter(move |&signal| self.has(signal))
    }

    pub fn total(self) -> f32 {
        self.iter().map(Signal::weight).sum()
    }
}

/// The bonus for lying `distance` lines from the step's end: most steps stop soon after the cause.
pub fn nearness(distance: u64) -> f32 {
    const AT_THE_END: f32 = 2.5;
    const HALF_AT: f32 = 25.0;
    AT_THE_END * HALF_AT / (HALF_AT + distance as f32)
}
