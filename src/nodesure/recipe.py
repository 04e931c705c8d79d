"""Every tuned constant of the default pipeline, each with its reason. One set serves all graphs.

A model saves its own copy, so retuning one never changes what an earlier model does.
Constants elsewhere only bound a cost or fix a width.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    # Signal
    damps_weights: bool = True  # one heavy edge must not outweigh a group
    reduced_width: int = 512  # the probe gains up to here, and the SVD's cost grows
    whitening_ridge: float = 3.0  # of the mean variance: full whitening would amplify noise
    extra_degree: float = 0.05  # of the mean: keeps isolated pairs from outweighing the rest
    signal_width: int = 128  # agreeing directions that are kept; later ones are noise
    latent_width: int = 40  # those that the clusters rest on; more blur them
    least_reliability: float = 0.05  # even a direction without agreement says something
    enough_columns: int = 16  # fewer cannot stand for all that the edges show
    least_share: float = 0.05  # a signal with less of a say is not worth computing
    feature_reach: float = 0.93  # of the smoothing: features are noisy, and need long walks
    structure_reach: float = 0.6  # eigenvectors and codes are smooth already
    structure_width: int = 48  # eigenvectors, and as many columns of codes

    # Ties and draws
    most_atoms: int = 30_000  # bounds the cost of a draw; larger graphs are contracted
    most_ties: int = 700_000  # likewise; each node keeps its heaviest
    likeness_precision: float = 4.0  # how firmly a contraction keeps unlike features apart
    feature_neighbours: int = 20  # with fewer, ties follow the noise
    bare_period: int = 3  # one draw in so many has the edges alone, lest weak features drown them
    dropped_share: float = 0.1  # of the ties in a draw: the change that confidence is about
    edge_draws: int = 40  # quality levels off here
    least_resolution: float = 0.2  # below it, a draw is one cluster
    ladder_bend: float = 1.3  # more draws at broad scales, where users look first
    mixture_draws: int = 24  # quality levels off here
    most_components: int = 48  # beyond it, Louvain's draws are better and cheaper
    micro_clusters: int = 256  # five for each component of the largest mixture
    mixture_starts: int = 12  # fewer leave poor optima in the vote
    size_prior: float = 0.03  # of the variance: lets components differ in size
    eigenvalue_fall: int = 6  # how fast eigenvectors beyond a draw's clusters lose weight

    # Tree
    usual_pieces: int = 1500  # the linkage has a cell per pair of pieces
    least_size: int = 10  # a smaller group is tied too loosely to test
    chance_share: float = 0.9  # of a split's cost: searches of random graphs reach about 0.8
    gap_share: float = 1.5  # of the cost, by features alone: an even spread gives 1, a gap more
    tested_directions: int = 16  # of the features; each one more is paid for in every test
    # Crossing edges' support over inner ones', which in a continuum is about 0.75.
    first_border_ratio: float = 0.55  # seldom met among all the cuts of a cloud
    border_ratio: float = 0.66  # met by cell types that touch
    border_prior: float = 3.0  # edges: a short border must be that much clearer
    geometric_factor: float = 2.0  # support over chance, from which edges look geometric
    square_weight: float = 0.1  # beside triangles, which tell a border better
    least_island: float = 0.05  # of the largest: a lesser one uses up none of a given number
    # Of Ward's order. Given a number, the clearest wins: groups may be alike in size, or not.
    size_powers: tuple[float, ...] = (0.5, 0.25, 1.0)
    gap_weight: float = 1.2  # of the silhouette: the variance alone would split a large group

    # Levels
    consensus_power: float = 0.25  # enough to settle a tie between scales
    voting_draws: int = 16  # those most like a cut stand for its scale, and for its refits
    merit_tolerance: float = 0.01  # a small group barely moves the merit, and is worth seeing
    distinctness_power: float = 5.0  # sparse graphs have stable parts that are all one topic
    level_step: float = 1.25  # levels closer than this in number tell the same story
    least_support: float = 0.5  # of the first level's: a level with less is left out

    # Probabilities
    feature_ridge: float = 2.0  # of the mean variance: hundreds of columns, few nodes a cluster
    base_precision: float = 4.0  # gives a typical member of a distinct cluster about 0.9
    weight_power: float = 0.7  # tempers mixing weights, or small clusters would never be sure
    dispersion_noise: float = 0.03  # a planted graph shows up to this much
    dispersion_misfit: float = 0.05  # real graphs show more than this
    triangle_factor: float = 1.5  # allows for the sampling noise of a planted graph's triangles
    triangle_misfit: float = 0.01  # real graphs close more of their wedges than this
    least_sweeps: int = 3  # settle a clear graph
    faint_sweeps: int = 180  # more, if every node keeps moving: a faint graph mixes slowly
    lost_share: float = 0.1  # of its nodes: a cluster that keeps fewer gets them all back
    usual_deviations: float = 3.0  # from two clusters: up to this is noise, not a doublet
    most_lean: float = 0.45  # under a half, so that a doublet keeps its cluster

    # Trust
    own_power: float = 0.55  # the mixture tempers a probability more than refits bear out
    agreement_power: float = 0.3  # one draw errs more often than a refit, which is a vote
    usual_agreement: float = 0.6  # with a number given, refits keep nodes that have this much
    sure_confidence: float = 0.85  # sure nodes then keep their cluster 95 times in 100
    least_closeness: float = 0.2  # the cosine with the nearest cluster that noise reaches

    # Embedding: the lengths of its parts, beside 1 for the neighbourhood's, by the linear probe
    own_share: float = 0.85  # neighbours average out the noise that one node's features have
    few_directions: int = 3  # with fewer that agree, features are taken as each node's own
    unshared_bonus: float = 8.0  # where neighbours share no features, a node's own say most
    company_share: float = 1.0  # the draws say as much as the neighbourhood does
    role_share: float = 0.5  # enough for a classifier, and too little to part a group
    code_share: float = 0.5  # more would repeat the clusters' mistakes
    company_ridge: float = 0.04  # small clusters are predicted from few members

    # CMDS
    classifier_ridge: float = 0.005  # about as firm as a classifier with a few hundred labels
    temperature: float = 0.3  # of a view's deviation: one beyond the border is then unlikely
