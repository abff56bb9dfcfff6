#import "common.typ": *
#let ground-states = read-study("real_reads/ground_states")
#let distances = read-study("real_reads/distances")
#let field-gaps = filter-rows(read-study("transverse/gaps"), targets: "paper")
#let field-effects = read-study("transverse/chains").filter(row => row.field > 0 and
  row.claim.starts-with("chain.order"))

= Chains, and the validity of the emulator

Random targets are usually infeasible too, so no sampler reaches an RMSE of zero. @chain_floor shows that floor, and
each of our targets beside the published cells.

#show-exhibit("chain_floor")[The original's Table 1 beside each of our random targets.]

#let peer-betas = read-study("effective_step/peers")
#let get-betas(multiple) = get-column(peer-betas, "beta", multiple: multiple)
#checked("the effective temperature", find-min(get-betas(1)) > find-max(get-betas(2)) and find-min(get-betas(2)) >
  find-max(get-betas(3)))[The emulator has the property that the original's argument needs: longer chains sample at a
  higher temperature. At 5 nodes and small weights, $beta$ is #format-range(get-betas(1), digits: 2) with 1x chains,
  #format-range(get-betas(2), digits: 2) with 2x and #format-range(get-betas(3), digits: 2) with 3x, across the emulator
  and D-Wave's own simulators \[4\].]

#let device = distances.first().sampler
#let get-ground-share(sampler) = get-cell(distances, "ground", sampler: sampler)
#let get-modal-share(sampler) = get-cell(ground-states, "share", sampler: sampler)
Los Alamos National Laboratory has published real D-Wave 2X reads of one small spin glass \[6\].
#checked("the real reads", get-ground-share(device) > get-ground-share("emulator") and get-modal-share(device) > 2 *
  get-modal-share("emulator"))[The emulator differs from them in two ways (@real_reads). The device reaches a ground
  state in #format-percent(get-ground-share(device), digits: 2) of its reads, and the emulator in
  #format-percent(get-ground-share("emulator"), digits: 1). Of the #filter-rows(ground-states, sampler: device).len()
  pairs of ground states, one takes #format-percent(get-modal-share(device)) of those reads on the device, and
  #format-percent(get-modal-share("emulator")) on the emulator.]

#show-exhibit("real_reads")[The emulator beside real hardware, on a problem unrelated to elections.]

#let thermal-gap = get-cell(field-gaps, "gap", field: 0)
#let gaps-with-field = field-gaps.filter(row => row.field > 0).map(row => row.gap)
#let (small-step, large-step) = (find-min, find-max).map(select => select(get-column(field-effects, "step")))
A real annealer also has a transverse field, which the emulator can simulate classically by path-integral Monte Carlo.
#checked("the transverse field", find-min(gaps-with-field) > thermal-gap / 2 and
  find-min(get-column(field-effects, "ours", step: large-step)) > 0.1
  and find-max(get-column(field-effects, "ours", step: small-step)) < 0.02)[Neither finding depends on it
  (@transverse_field). The neutral network's gap is #format-number(thermal-gap, digits: 1) points without a field, and
  #format-range(gaps-with-field, digits: 1) with one. The shortest chains still train worse at a step of
  #format-number(large-step), and hardly worse at a step of #format-number(small-step).]

#show-exhibit("transverse_field")[The gap and the effect of chain length under a simulated transverse field. No setting
  was calibrated with a field.]
