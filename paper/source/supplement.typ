#import "layout.typ": format-document, supplement-sections

#show: format-document.with(
  [Supplement to \[Re\] Leveraging adiabatic quantum computation for election forecasting],
  [Terms and reference numbers are those of the main text. The gallery, `figures/README.md`, has every exhibit with its
  data.],
  prefix: "S",
)

#for name in supplement-sections {
  include "supplement-" + name + ".typ"
}
