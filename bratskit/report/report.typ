// The style of each kind of block in blocks.py. The report's words are not here; report.html is the HTML's style.
#let report = json(bytes(sys.inputs.report))
#let margin = 16mm
#let accent = rgb("#17406b")
#let note(body) = text(size: 8.5pt, fill: luma(80), body)

#set document(title: report.title, keywords: sys.inputs.mark)
// Typst brings this font, so pages break alike everywhere. Scripts that it lacks come from the computer's fonts.
#set text(font: "Libertinus Serif", size: 10.5pt, lang: "en", number-type: "lining")
#set par(leading: 0.5em, spacing: 0.7em)
#set page(
  paper: "a4",
  margin: margin,
  header: context if here().page() > 1 { note(report.running_head) },
  footer: context note(grid(columns: (1fr, auto), report.footer, counter(page).display("1 / 1", both: true))),
)
// A number stays on the line of its unit.
#show regex("[\\d.]+( × [\\d.]+)? (mm|mL)²?"): box
#show title: set text(size: 17pt)
#show heading: it => block(
  width: 100%, above: 1em, below: 0.6em, inset: (bottom: 3pt), stroke: (bottom: 0.5pt + accent), sticky: true,
  text(size: 12pt, fill: accent, it.body),
)

#let show-text(it) = {
  let body = it.paragraphs.map(par).join()
  if it.tone == "strong" { strong(body) }
  else if it.tone == "note" { note(body) }
  else if it.tone == "warning" {
    block(width: 100%, inset: 5pt, stroke: 0.8pt + rgb("#b45309"), fill: rgb("#fff8ee"), text(size: 9.5pt, body))
  } else { body }
}

#let show-facts(it) = grid(
  columns: (auto, 1fr), column-gutter: 1.2em, row-gutter: 0.55em,
  ..it.rows.map(((name, value)) => (text(fill: luma(80), name), value)).flatten(),
)

#let show-table(it) = text(size: 9.5pt, layout(room => {
  let with-last(column) = table(
    columns: (auto,) * (it.headings.len() - 1) + (column,),
    inset: (left: 0pt, right: 10pt, y: 3.5pt),
    stroke: (_, _) => (bottom: 0.4pt + luma(190)),
    table.header(..it.headings.map(strong)),
    ..it.rows.flatten(),
  )
  // The last column takes what is left of the page, unless every column has to wrap.
  with-last(if measure(with-last(auto)).width < room.width { 1fr } else { auto })
}))

#let show-swatch(it) = box(box(width: 7pt, height: 7pt, fill: rgb(it.colour), stroke: 0.4pt) + h(3pt) + it.name)

#let show-pictures(it) = block(breakable: false, {
  let pictures = it.pictures.map(picture => image(picture.jpeg, width: 100%, alt: picture.description))
  block(width: it.at("width", default: 100%), grid(columns: (1fr,) * it.columns, gutter: 0.8mm, ..pictures))
  note(par(it.legend.map(show-swatch).join(h(1em))) + par(it.caption))
})

#let show-chart(it) = image(bytes(it.svg), format: "svg", width: it.width_mm * 1mm, alt: it.description)

#let styles = (text: show-text, facts: show-facts, table: show-table, pictures: show-pictures, chart: show-chart)
// Only a block or a section that is too long to be read at a glance is split between sheets.
#let height-of(body) = measure(body, width: page.width - 2 * margin).height
#let kept-whole(most, body) = context block(width: 100%, breakable: height-of(body) > most, body)
#let show-all(sections) = for section in sections {
  if section.heading != "" { heading(section.heading) }
  kept-whole(150mm, section.blocks.map(it => kept-whole(70mm, styles.at(it.kind)(it))).join())
}

// The key images come last on page one, and shrink to stay on it as long as they can still be read.
#let front-page(width) = {
  let sections = report.front
  sections.last().blocks.last().insert("width", width)
  title() + show-all(sections)
}
#context {
  let fits(width) = height-of(front-page(width)) < page.height - 2 * margin
  let width = range(100, 59, step: -5).map(percent => percent * 1%).find(fits)
  front-page(if width == none { 100% } else { width })
}
// Where long findings have pushed the key images to the next sheet, the details follow them on it.
#block(height: 0pt, above: 0pt, below: 0pt)[#metadata(none)<end-of-front>]
#context if locate(<end-of-front>).page() == 1 { pagebreak() }
#show-all(report.details)
