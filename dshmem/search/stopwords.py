"""Words that carry grammar rather than a subject."""

_ENGLISH = """
a about after again all also am an and any are aren as at be because been before being both but by can
cannot could couldn did didn do does doesn doing don during each for from had has have having he her here
hers herself him himself his how i if in into is isn it its itself just many may me might much must my
myself no nor not of on or other our ours shall she should shouldn so some such than that the their theirs
them themselves then there these they this those through to too until us very was wasn we were weren what
when where whether which while who whom whose why will with would wouldn you your yours
"""
_RUSSIAN = """
а без бы был была были было быть в вам вас во вот все всех вы где да для до его ее ей ему если есть еще же
за зачем и из или им их к как какая какие каким какими каких какого какое какой каком какому какую кем ко
когда кого кому которая которое которые который кто куда ли мне мы на над нам нас не него нее нет ни них но
о об он она они оно от по под почему при про с сколько со так такое там то того тоже том ты у уже чего чем
что чтобы эта эти это этого этой этом этот я
"""

STOP_WORDS = frozenset((_ENGLISH + _RUSSIAN).split())

# Chinese particles, pronouns and question words, Japanese and Korean particles.
STOP_CHARACTERS = frozenset(
    "的了是在和与吗呢吧啊呀么什哪怎这那我你他她它们个有就都也谁のはがをにでともか은는을를의에"
)
