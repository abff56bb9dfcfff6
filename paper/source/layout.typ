// The page layout, tables and exhibits of both documents.

#let accent = rgb("#0072B2")

#let format-document(title, subtitle, prefix: "", body) = {
  set document(title: title, date: none)
  set page(paper: "a4", margin: (x: 2.1cm, top: 1.8cm, bottom: 2cm), numbering: (page, ..) => prefix + str(page))
  set text(size: 10.5pt, lang: "en", region: "gb")
  set par(justify: true, leading: 0.56em, spacing: 1em)
  set heading(numbering: (..levels) => prefix + numbering("1.1", ..levels))
  show heading: set block(above: 1.25em, below: 0.7em)
  show heading.where(level: 1): set text(size: 12.5pt)
  show heading.where(level: 2): set text(size: 10.5pt)
  show raw: set text(size: 8pt)
  show link: set text(fill: accent)
  // Ours are numbered as exhibits, so that "Figure 5" and "Table 2" always refer to the original's.
  set figure(kind: "exhibit", supplement: [Exhibit], gap: 0.7em, numbering: number => prefix + str(number))
  show figure.caption: caption => block(width: 100%, align(left, text(size: 9.5pt)[
    *#caption.supplement #context caption.counter.display(caption.numbering).* #caption.body
  ]))
  show figure: set block(above: 1.1em, below: 1.1em)
  block(below: 1em, text(size: 14pt, weight: "bold", par(justify: false, title)))
  block(below: 0.6em, subtitle)
  line(length: 100%, stroke: 0.6pt)
  body
}

#let draw-table(header, rows, align: center, columns: none, size: 8.5pt, row-padding: 2.6pt, row-rules: false) = {
  set text(size: size)
  set par(justify: false, leading: 0.45em)
  table(
    columns: if columns == none { header.len() } else { columns },
    stroke: (_, y) => if row-rules and y > 1 { (top: 0.3pt + luma(190)) },
    inset: (x: 4pt, y: row-padding),
    align: align,
    table.hline(stroke: 0.6pt),
    table.header(..header.map(strong)),
    table.hline(stroke: 0.4pt),
    ..rows.flatten(),
    table.hline(stroke: 0.6pt),
  )
}

// A table is typeset from its Markdown file as plain text. A figure's PDF includes its own footer.
#let show-exhibit(name, caption, placement: none) = {
  let lines = read("/figures/" + name + ".md").trim().split("\n")
  let rows = lines.filter(line => line.starts-with("|")).map(line => line.split("|").slice(1, -1).map(str.trim))
  let body = if rows.len() == 0 { image("/figures/" + name + ".pdf", width: 100%) } else {
    let footer = align(left, text(size: 7pt, fill: luma(85), lines.last()))
    stack(spacing: 5pt, draw-table(rows.first(), rows.slice(2)), footer)
  }
  [#figure(body, caption: caption, placement: placement)#label(name)]
}

// The supplement includes `supplement-NAME.typ` for each name, in this order.
#let supplement-sections = ("scorecard", "gap", "table-2", "repair", "emulator", "qelm")
#let cite-supplement(name) = [Supplement~S#(supplement-sections.position(section => section == name) + 1)]
