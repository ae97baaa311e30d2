"""A made-up paper."""

TITLE = "Cochlear implants and quality of life in older adults with sensorineural hearing loss."
ABSTRACT = (
    "Sensorineural hearing loss (SNHL) is common in old age. We followed 40 patients with SNHL who received a cochlear "
    "implant. An audiologist tested speech perception, and a telephone interview assessed quality of life. Cochlear "
    "implants improved speech perception and quality of life, and tinnitus became rare."
)
