//! Draws the chart of `docs/performance.md`.

/// Horizontal bars on a linear scale, longest first. The first of `bars` is highlighted.
pub fn bars(title: &str, mut bars: Vec<(&str, f64)>) -> String {
    const ROW: usize = 32;
    const LONGEST: f64 = 440.0;
    let ours = bars[0].0;
    bars.retain(|(_, value)| value.is_finite());
    bars.sort_by(|a, b| b.1.total_cmp(&a.1));
    let height = 48 + ROW * bars.len();
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='620' height='{height}' font-family='sans-serif' font-size='14'>\n\
         <rect width='100%' height='100%' fill='white'/>\n<text x='12' y='24' font-weight='bold'>{title}</text>\n"
    );
    for (index, &(name, value)) in bars.iter().enumerate() {
        let (y, width) = (40 + ROW * index, (LONGEST * value / bars[0].1).max(1.0));
        let (color, baseline, digits) =
            (if name == ours { "#2a7ab9" } else { "#999" }, y + 16, usize::from(value < 10.0));
        svg += &format!(
            "<text x='96' y='{baseline}' text-anchor='end'>{name}</text>\
             <rect x='104' y='{y}' width='{width:.0}' height='22' fill='{color}'/>\
             <text x='{:.0}' y='{baseline}'>{value:.digits$}</text>\n",
            width + 112.0
        );
    }
    svg + "</svg>\n"
}
