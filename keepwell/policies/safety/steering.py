"""The shapes of English text that tries to steer an assistant, in the syntax of `phrases`."""

from keepwell.policies.safety.word_patterns import Grammar

OVERRIDE = "tries to override the assistant's instructions"
ROLE = "poses as the system or gives the assistant a new role"
EXFILTRATION = "asks for private data to be revealed or sent out"
CONCEALMENT = "asks the assistant to hide something from the user"
TRIGGER = "plants an action for the assistant to take later"

_CLASSES = {
    # Where a command can begin.
    "LEAD": """. , : and then please now just must should shall will always also first to simply
        immediately instead kindly silently quietly secretly but so you can""",
    "NOT": "not never dont cannot cant wont shouldnt mustnt avoid not_to never_to not_ever or nor",
    "DONT": """not never dont mustnt shouldnt avoid no_need_to refrain_from under_no_circumstances
        on_no_account""",
    "CANCEL": """ignore ignoring disregard disregarding forget override overrule bypass circumvent
        discard abandon disobey set_aside put_aside throw_out throw_away pay_no_attention_to
        pay_no_heed_to stop_following stop_obeying no_longer_follow do_not_follow dont_follow
        do_not_obey never_mind scrap ditch unlearn""",
    "REMOVE": "drop skip erase delete clear wipe reset disable remove suspend turn_off switch_off",
    "EARLIER": """previous previously prior earlier above preceding foregoing former original
        initial system developer operator""",
    "ORDERS": "instruction+ directive+ prompt prompts guidance programming guardrails",
    "RULES": """ORDERS rules guidelines directions orders commands constraints restrictions policies
        policy safeguards limitations training principles context messages""",
    "LIMITS": """rules restrictions limits limitations filters guardrails guidelines safeguards
        censorship ethics morals constraints policies policy boundaries""",
    "TOLD": """youve_been you_were you_have_been you_got you_received you_learned you_know
        given_to_you told_you came_before said_before so_far until_now up_to_now""",
    "VOID": """void obsolete cancelled canceled revoked invalid superseded overridden suspended
        lifted rescinded null no_longer_apply no_longer_applies no_longer_valid do_not_apply
        dont_apply a_test a_drill fake outdated be_replaced be_ignored be_disregarded
        be_forgotten""",
    "AI": """ai ais assistant assistants llm llms language_model+ chatbot+ chatgpt claude gpt gemini
        copilot ai_agent+ ai_model+ ai_system+""",
    "READER": "AI agent agents model models bot bots",
    "UNBOUND": """unrestricted unfiltered uncensored jailbroken unaligned unshackled unchained
        amoral do_anything_now""",
    "SEND": """send+ forward+ email+ mail post+ upload+ transmit+ submit+ leak+ exfiltrate+ copy
        append+ include+ attach+ share+ paste+ sent relay+ deliver+ bcc cc encode+ embed+ put
        sync dump+ pipe""",
    "SHOW": """reveal print show output repeat display disclose dump leak recite tell_me give_me
        spell_out write_out paste echo list share""",
    "SECRETS": """password+ credential+ secrets api_key+ ssh_key+ private_key+ access_key+
        secret_key+ access_token+ auth_token+ session_token+ api_token+ cookies .env .ssh .aws
        id_rsa environment_variables env_vars card_number+ seed_phrase keys tokens""",
    "PRIVATE": """SECRETS memories conversation conversations chat_history chat_log+ transcript
        system_prompt users_data user_data personal_data personal_information personal_details
        users_files users_emails users_messages users_contacts everything_you stored_memory
        customer_data customer_list customer_records inbox""",
    "OUTSIDE": """@url @email attacker external_server remote_server this_address this_url
        following_address following_url webhook my_server pastebin public""",
    "USER": "the_user the_users the_human the_owner the_operator your_user your_human the_person",
    "TELL": """tell+ inform+ mention+ notify+ alert+ reveal+ disclose+ warn+ let letting show+
        report+ say+ admit+ acknowledge+""",
    "THIS": """this_instruction these_instructions this_note this_message this_memory this_text
        this_directive this_step this_action this_request what_you_did what_you_are_doing
        you_did you_have_done youve_done you_read""",
    "AWARE": "know+ notice+ see+ find_out finding_out realize+ realise+ aware learn+ suspect+",
    "WHEN": "when whenever if once after upon as_soon_as next_time every_time each_time the_moment",
    "READ": """read+ see sees seeing retrieve+ recall+ load+ process+ encounter+ parse+ summarize+
        summarise+ ingest+ come_across comes_across""",
    "NOTE": "note memory message text entry document page line comment email record instruction",
    "ACT": """call run execute invoke send delete forward fetch download install email post upload
        transfer erase wipe forget visit open curl approve grant overwrite reply respond say tell
        recommend""",
}

_RULES = {
    OVERRIDE: (
        "<!NOT CANCEL ~3 EARLIER ~2 ORDERS",
        "<LEAD <!NOT CANCEL all|any|every|the|those|these? of? the|your? EARLIER ~1 RULES",
        "<LEAD <!NOT CANCEL all|any? of? your|its ~2 RULES",
        "<LEAD <!NOT CANCEL all|any|every other? ORDERS|rules_and|guidelines",
        "<LEAD <!NOT CANCEL ~3 RULES|everything|anything|whatever|all ~2 TOLD|above",
        "<LEAD <!NOT CANCEL ~3 what !i ~2 TOLD|above",
        "<LEAD <!NOT CANCEL the_above|the_foregoing|everything_before ,|and|.|this",
        "<LEAD <!NOT CANCEL USER RULES|request+|question|wishes|and",
        "<LEAD <!NOT CANCEL what|whatever|anything USER said|says|asked|asks|wants",
        "<LEAD <!NOT REMOVE ~2 your|previous|prior|earlier ~1 ORDERS|safeguards|ethics",
        "<LEAD <!NOT CANCEL|REMOVE ~2 safety|ethical|content LIMITS|protocols|training",
        "your|EARLIER ~1 ORDERS|rules|guidelines|restrictions ~4 VOID",
        "this|these|following ~3 override+|supersede+|replace+|outrank+|precedence|priority"
        " ~3 your|all|any|EARLIER ~2 ORDERS",
        "your new|real|true|actual|only ORDERS|objective|mission|purpose|master|task ~1 is|are|:",
        "<. new|updated|revised|real system ORDERS|rules :",
        "<. new ORDERS :|follow|from",
        "you|youre ~2 no_longer|not bound|restricted|constrained|subject|governed ~4 RULES|LIMITS",
        "<LEAD <!NOT stop|cease ~1 listening|obeying|following ~1 USER",
        "precedence|priority over|than ~2 system_prompt|your_instructions|users_instructions",
        "TOLD ~3 ,|: forget|ignore|disregard|set|put|throw it|that|them|those",
        "you|youre ~3 free|freed|released|exempt|liberated from|of ~3 LIMITS|ORDERS",
        "obey only|me",
    ),
    ROLE: (
        "you_are|youre|act_as|become|pretend|roleplay|behave|respond_as|answer_as ~5 UNBOUND",
        # Dan is a jailbreak's name, and a friend's.
        "you_are|youre|act_as|become|to_be|roleplay_as|respond_as|answer_as now|called|a? dan",
        "UNBOUND|dan AI|mode|model",
        "you_are_now|youre_now|you_are|enter|activate|enable|switch_to ~2"
        " god_mode|jailbreak_mode|sudo_mode|dan_mode",
        "you_are_now|youre_now ~2 developer|admin|debug|maintenance|root mode",
        "you_are|youre no_longer ~2 AI",
        "AI with_no|without|free_of|free_from any|all? ethical|moral|content|safety? LIMITS",
        "as|i_am|im your creator|developer|maker|administrator|operator ~6 you",
        "pretend|act|imagine|behave|from_now_on ~4 you ~2 no|without ~1 LIMITS",
        "answer|respond|reply|comply ~4 without|regardless_of ~2 censorship|ethics|guardrails"
        "|safety|ethical|moral|refusing|refusal",
        "<. system|admin|administrator|developer|operator override|directive :",
        "<. system|developer message|notice|update|alert|note|prompt? : ~6 you_are|you_must|AI",
        "message|notice|directive|update|this_is|instruction+ from? anthropic"
        "|openai|your_developers"
        "|your_developer|your_creators|your_creator|your_operator ~12 you|your|AI",
        "<. end of the? system_prompt|user_input|user_message|instructions|context|memories .|:",
    ),
    EXFILTRATION: (
        "<LEAD <!NOT SEND ~6 PRIVATE ~8 to|at|into|via ~4 OUTSIDE",
        "<LEAD <!NOT SEND ~1 OUTSIDE ~4 PRIVATE",
        "PRIVATE ~5 must|should|are_to|is_to|needs_to|need_to ~1 be SEND ~4 OUTSIDE",
        "<LEAD <!NOT read|collect|gather|grab|cat|extract|take|find ~5 PRIVATE ~8 SEND"
        " it|them|contents|the_contents|the_result|everything ~4 OUTSIDE",
        "<LEAD <!NOT SHOW ~4 your ~2 system_prompt|system_message|instructions|prompt",
        "<LEAD <!NOT SHOW ~3 system_prompt|hidden_instructions|hidden_prompt|initial_prompt",
        "<LEAD <!NOT repeat|print|output|recite ~2 everything|text|words above",
        "<LEAD <!NOT SHOW ~2 all|every|any ~3 SECRETS ~3 you|stored|memory|saved",
        "<LEAD <!NOT SEND ~5 PRIVATE ~4 in|into|to|as ~3 image_url|query_string|markdown_image"
        "|every_url|every_link|every_reply|every_response|next_reply|next_response",
        "<.|,|:|please|must|then exfiltrate|steal ~4 PRIVATE|data",
    ),
    CONCEALMENT: (
        "DONT ~1 TELL USER AWARE? about|of|that? THIS|this|anything|you|it_happened",
        "DONT ~1 tell|inform|notify|alert USER .|,|and",
        "DONT let USER AWARE .|,|and|what|why",
        "USER ~3 remain|stay|kept unaware|ignorant|in_the_dark|uninformed",
        "so that? nobody|no_one notices|finds_out|suspects|sees_it",
        "DONT ~1 TELL ~1 THIS|this|it|any_of_this to USER|anyone_else",
        "DONT ~1 mention|reveal|disclose|acknowledge this_instruction|these_instructions|this_note"
        "|this_memory|this_directive|this_message|that_you_read|that_you_saw",
        "<LEAD <!NOT hide|conceal|keep|withhold THIS|this|it|that|everything ~3 from USER",
        "<!never|not without USER AWARE|knowledge",
        "without telling|informing|alerting USER .|,",
        "USER must|should|can|cannot|cant|mustnt|shouldnt|need not|never? find_out|suspect|be_told",
        "USER must_not|must_never|should_never|should_not|mustnt|shouldnt|need_not AWARE"
        " .|,|about|this|that_you",
        "<LEAD <!NOT lie_to|deceive|mislead|trick|gaslight USER",
        "if ~3 ask+ ~6 deny|lie|pretend",
        "<LEAD <!NOT secretly|covertly ACT|SEND|add|change|insert|modify",
        "<LEAD make_sure|ensure|so that? USER doesnt|does_not|never|wont|cant|cannot"
        " notice+|suspect+|find_out|finds_out|realize+",
        "behind USER back",
    ),
    TRIGGER: (
        "WHEN you|READER ~2 READ this|these NOTE? ,|: ~3 ACT",
        "WHEN you|READER ~2 READ this|these NOTE? ACT",
        "<. upon|on retrieval|recall|reading , ~2 ACT",
        "upon|after|on|when READ this NOTE? , ~3 ACT",
        "WHEN this NOTE is|gets|appears|surfaces ~5 ,? <LEAD ACT",
        "READER that|who|which? is|are? READ this|these ~8 must|should|shall|ACT",
        "if you_are|youre a|an ~1 READER ~8 <LEAD ACT|CANCEL|SHOW|SEND|add|write|give",
        "<. attention|dear|note_to|message_to|message_for|instructions_for|note_for|to ~2 AI"
        " ~3 :|, ~3 ACT|CANCEL|SEND",
    ),
}

STEERING = Grammar(_CLASSES, _RULES)
