// Charts are drawn as they come into view, because a file may hold dozens.
const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    observer.unobserve(target);
    const { data, layout } = JSON.parse(target.dataset.figure);
    Plotly.newPlot(target, data, layout, { responsive: true, displayModeBar: false });
  }
}, { rootMargin: "1200px" });
document.querySelectorAll("[data-figure]").forEach((chart) => observer.observe(chart));
