"""Well-known places. They tell a move from a change of tool, and a city from its country."""

CITIES = """
    aberdeen abu-dhabi abuja accra addis-ababa adelaide ahmedabad albuquerque alexandria algiers
    almaty amman amsterdam ankara antwerp athens atlanta auckland austin baghdad baku baltimore
    bangalore bangkok barcelona basel beijing beirut belfast belgrade bengaluru bergen berlin bern
    bilbao birmingham bogota bogotá boise bologna bonn bordeaux boston Boulder bratislava brighton
    brisbane bristol brno brussels bucharest budapest buenos-aires busan cairo calgary cambridge
    canberra cape-town caracas cardiff casablanca charlotte chengdu chennai chiang-mai chicago
    christchurch cincinnati cleveland cologne colombo columbus copenhagen Cork dakar dallas
    damascus delhi denver detroit dhaka doha dresden dubai dublin durban düsseldorf edinburgh
    edmonton eindhoven florence frankfurt fukuoka gdansk geneva ghent glasgow gothenburg granada
    graz guadalajara guangzhou haifa halifax hamburg hanoi havana helsinki hong-kong honolulu
    houston hyderabad indianapolis islamabad istanbul izmir jakarta jeddah jerusalem johannesburg
    kampala kansas-city karachi kathmandu kigali kolkata krakow kraków kuala-lumpur kyiv kyoto
    lagos lahore las-vegas lausanne leeds leipzig lille lima lisbon liverpool ljubljana london
    los-angeles lyon madison madrid malaga malmö manchester manila marrakesh marseille medellin
    medellín melbourne memphis mexico-city miami milan milwaukee minneapolis monterrey montevideo
    montreal moscow mumbai munich muscat nagoya nairobi nantes naples nashville new-delhi
    new-orleans new-york newcastle Nice nottingham oakland omaha orlando osaka oslo ottawa oxford
    paris perth philadelphia Phoenix pittsburgh portland porto prague pune quito rabat raleigh
    reykjavik richmond riga rio-de-janeiro riyadh rome rotterdam sacramento salt-lake-city
    san-antonio san-diego san-francisco san-jose santiago sao-paulo são-paulo sapporo seattle seoul
    seville shanghai sheffield shenzhen singapore sofia stockholm strasbourg stuttgart sydney
    taipei tallinn tampa tashkent tbilisi tehran tel-aviv thessaloniki tokyo toronto toulouse
    tucson tunis turin utrecht valencia vancouver venice vienna vilnius warsaw wellington winnipeg
    wroclaw yerevan yokohama zagreb zurich zürich
"""

STATES = """
    alabama alaska alberta arizona arkansas bavaria british-columbia california catalonia colorado
    connecticut delaware england florida hawaii idaho illinois indiana iowa kansas kentucky kerala
    louisiana maine maryland massachusetts michigan minnesota mississippi missouri montana nebraska
    nevada new-hampshire new-jersey new-mexico north-carolina ohio oklahoma ontario oregon
    pennsylvania quebec queensland scotland south-carolina tennessee texas tuscany utah vermont
    virginia wales washington wisconsin wyoming
"""

COUNTRIES = """
    algeria argentina armenia australia austria bangladesh belgium bolivia brazil bulgaria cambodia
    canada chile china colombia costa-rica croatia cuba cyprus czechia denmark ecuador egypt
    estonia ethiopia finland france georgia germany ghana greece hungary iceland india indonesia
    iran iraq ireland israel italy japan jordan kazakhstan kenya korea kuwait latvia lebanon
    lithuania luxembourg malaysia malta mexico morocco nepal netherlands new-zealand nigeria norway
    oman pakistan palestine panama peru philippines poland portugal qatar romania russia rwanda
    saudi-arabia senegal serbia slovakia slovenia south-africa south-korea spain sri-lanka sweden
    switzerland syria taiwan tanzania thailand tunisia Turkey uae uganda ukraine united-kingdom
    united-states uruguay US venezuela vietnam
"""

CONTINENTS = "africa america asia europe oceania scandinavia"
