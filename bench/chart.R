# Bars of speed-ups, as SVG. Its colours are legible on a white page and on a dark one, so it needs no theme.

chart_width <- 840
ink <- "#768390"
set_colours <- c("#2f81f7", "#1f9d8b")
row_height <- 15
rows_top <- 78

svg_text <- function(x, y, text, anchor = "start", size = 12, colour = ink, weight = 400) {
  text <- gsub("<", "&lt;", gsub("&", "&amp;", text, fixed = TRUE), fixed = TRUE)
  sprintf('<text x="%.1f" y="%.1f" text-anchor="%s" font-size="%d" font-weight="%d" fill="%s">%s</text>',
          x, y, anchor, size, weight, colour, text)
}

# Bars start at 1 on a logarithmic axis, so that a loss points left, and is as long as the like gain.
draw_panel <- function(panel, left, width, limits) {
  at <- function(ratio) left + 76 + (width - 128) * log(ratio / limits[1]) / log(limits[2] / limits[1])
  ratios <- unlist(lapply(unname(panel$sets), sort, decreasing = TRUE))
  set <- rep(seq_along(panel$sets), lengths(panel$sets))
  y <- rows_top + row_height * (seq_along(ratios) - 1) + 8 * (set - 1)
  bottom <- max(y) + row_height
  ticks <- 2^(ceiling(log2(limits[1])):floor(log2(limits[2])))
  means <- vapply(panel$sets, geometric_mean, 0)
  c(
    svg_text(left, 20, panel$title, size = 15, weight = 600),
    svg_text(left, 38, panel$hardware),
    svg_text(left + (width - 40) / 2 * (seq_along(means) - 1), 60, sprintf("%.2f\u00d7 on %s", means, names(means)),
             size = 13, colour = set_colours, weight = 600),
    sprintf('<path d="M%.1f %dV%d" stroke="%s" stroke-opacity="%s"/>', at(ticks), rows_top - 4, bottom, ink,
            ifelse(ticks == 1, "1", ".2")),
    svg_text(at(ticks), bottom + 14, paste0(ticks, "\u00d7"), "middle", size = 11),
    svg_text(left + 68, y + 9.5, names(ratios), "end"),
    sprintf('<rect x="%.1f" y="%d" width="%.1f" height="11" rx="2" fill="%s"/>', at(pmin(ratios, 1)), y,
            pmax(abs(at(ratios) - at(1)), 1.5), set_colours[set]),
    svg_text(at(pmax(ratios, 1)) + 5, y + 9.5, sprintf("%.2f", ratios), size = 11)
  )
}

# A panel has a title, its hardware, and named sets of named speed-ups.
draw_chart <- function(panels) {
  width <- chart_width / length(panels)
  height <- rows_top + row_height * sum(lengths(panels[[1]]$sets)) + 52
  limits <- range(0.8, 2, unlist(lapply(panels, `[[`, "sets")))
  caption <- "Speed-up over a driver that is given the same source, with weft's access checks on. Means are geometric."
  c(
    sprintf('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%1$d" height="%2$d" role="img"',
            chart_width, height),
    "  font-family=\"-apple-system, 'Segoe UI', Helvetica, Arial, sans-serif\">",
    sprintf("<title>%s</title>", caption),
    unlist(Map(draw_panel, panels, 8 + width * (seq_along(panels) - 1), width, list(limits))),
    svg_text(chart_width / 2, height - 8, caption, "middle", size = 11),
    "</svg>"
  )
}
