"""Articles, prepositions, conjunctions, pronouns and auxiliaries, which say nothing of a topic.

The libraries' lists are for search, and also hold words such as "computer", "system" and "war".
"""

_BY_LANGUAGE = {
    "English": """
        a about after all also am an and any are as at be because been before being between both
        but by can could did do does during each for from had has have he her here him his how i
        if in into is it its ll me more most my no nor not of on only or other our out over re she
        should so some such than that the their them then there these they this those through to
        too under up ve very via was we were what when where which while who whom why will with
        would you your
    """,
    "French": "au aux avec ce dans de des du en est et il la le les par pas pour qui sur un une",
    "Spanish": "al como con del el es las lo los para por que se su sus una",
    "Portuguese": "ao com da das dos em na nas não nos os um uma",
    "Italian": "alla che dei degli della delle di gli nel nella non per",
    "German": "auf aus bei dem den der die ein eine für im ist mit nicht und vom von zu zum zur",
    "Dutch": "aan dat een het met niet op te van voor zijn",
    "Nordic": "af att av det ett för och og på som til till är",
    "Russian": "для же за из как на не но от по что это",
    "Chinese and Japanese": "的 了 和 是 在 の に は を が と で",
}
STOP_WORDS = frozenset(" ".join(_BY_LANGUAGE.values()).split())
