//! The paper's comparison, as sections of a report.

use jostle_lab::compare::{append_distributions, append_population, distribution};
use jostle_lab::report::{Cell, Report, Table};

use super::Outcome;
use super::outcome::MEASURES;

impl Outcome {
    /// Adds the results, Figures 3 and 4, and who took part.
    pub fn append_to_report(&self, report: &mut Report) {
        self.results(report);
        append_population(report, &self.client_server.detail.moments);
        append_distributions(report, |part| {
            self.views().map(|(name, score)| distribution(name, part(&score.detail))).into()
        });
        self.participants(report);
    }

    fn results(&self, report: &mut Report) {
        report.heading("Results");
        report.paragraph(&self.circumstances().join(" "));
        if let Some(warning) = self.punctuality.warning() {
            report.paragraph(&format!("Warning: {warning}."));
        }
        let header = ["measure"].into_iter().chain(self.views().map(|(name, _)| name));
        let mut table = Table::new("views", "The two views of the same clients", header);
        for (name, decimals, read) in MEASURES {
            let numbers = self.views().map(|(_, score)| Cell::Number(read(score), decimals));
            table.row([name.into()].into_iter().chain(numbers));
        }
        report.table(table);
        report.paragraph(&format!(
            "The ground truth is not the trace, since the region's physics moves the avatars. An \
             avatar is where the region last told its own client, carried forward by its velocity. \
             It is online from when the region lets it in until its client asks to log out, or drops \
             out. Every {} ms, both views of each client are held against that. An avatar is wrong \
             when it is missing from a view of {} m, should not be in it, or is more than {} m out \
             of place. Inconsistency is the share of a view that is wrong.",
            self.settings.sample_ms, self.settings.view, self.settings.tolerance,
        ));
    }

    fn participants(&self, report: &mut Report) {
        report.heading("Who took part");
        if !self.strangers.is_empty() {
            let caption = "Avatars that were not ours, and are left out of the score";
            let mut table = Table::new("strangers", caption, ["id", "name"]);
            for stranger in &self.strangers {
                table.row([stranger.id.as_str().into(), stranger.name.as_str().into()]);
            }
            report.table(table);
        }
        let caption = "Visits, by the number that they have in the logs under tables/";
        let mut table =
            Table::new("visits", caption, ["visit", "id in the trace", "account", "trouble"]);
        for (number, visit) in self.visits.iter().enumerate() {
            let text = |text: &Option<String>| text.clone().unwrap_or_default().into();
            table.row([
                number.into(),
                visit.id.as_str().into(),
                text(&visit.account),
                text(&visit.trouble),
            ]);
        }
        report.table(table);
    }
}
