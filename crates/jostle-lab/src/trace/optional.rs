//! The columns that a trace may lack.

/// Which of the columns beyond `t,id,x,y` a trace has. One that it lacks reads as 0, or as empty.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct OptionalColumns {
    /// The height.
    pub z: bool,
    /// Where the avatar faces.
    pub yaw: bool,
    /// How far up it looks.
    pub pitch: bool,
    /// The game's own text.
    pub state: bool,
}

impl OptionalColumns {
    /// The header of a native CSV file with these columns.
    pub fn header(self) -> impl Iterator<Item = &'static str> {
        let optional =
            [("z", self.z), ("yaw", self.yaw), ("pitch", self.pitch), ("state", self.state)];
        let present = optional.into_iter().filter_map(|(name, has)| has.then_some(name));
        ["t", "id", "x", "y"].into_iter().chain(present)
    }
}
