"""The tables of `project-profiles` and `case-profiles`."""

from procrisk.lake.tables.schema import MODEL, RUN, Column, Table, number, text, unreadable_rows

PROJECT_VARIABLES = {
    "planned_days": number("N1: the days planned"),
    "actual_days": number("N2: the days from the start to the current end"),
    "total_value": number("N3: the government's and the recipient's money together"),
    "government_value": number("N4: the government's money"),
    "returned_value": number("N5: the money returned at the end"),
    "amendments": number("N6: the number of amendments"),
    "extensions": number("N7: the number of extensions"),
}

PROJECT_PROFILES = Table(
    "project_profiles",
    "The latest model's profiles. A variable is the median of the profile's projects, or null if the model lacks it.",
    {
        "profile": Column("int", "Numbered from 1, the largest first"),
        "projects": Column("int", "The fitted projects in it"),
        "description": text("Its high and low variables, in words"),
        "levels": Column("map<string,string>", "low, medium or high for each variable, beside the other profiles"),
        **PROJECT_VARIABLES,
        **MODEL,
    },
)

PROJECT_ASSIGNMENTS = Table(
    "project_assignments",
    "One row per project.",
    {
        "project_id": text("As published"),
        "profile": Column("int", "The nearest profile; null if fewer than two of the model's variables are known"),
        "confidence": number("The classifier's probability of that profile, among the profiles"),
        "unusual": Column("boolean", "Whether it fits no profile. A priority for review, never evidence of wrongdoing"),
        "distance": number("How far it lies from the fitted projects. Over 1 is unusual, as is a part above the total"),
        "reasons": text("The variables that are out of line"),
        "status": text("As published"),
        **PROJECT_VARIABLES,
        "map_x": number("Its place on the t-SNE map; null unless the model was fitted on it"),
        "map_y": number("The other coordinate"),
        **MODEL,
    },
)

PROJECT_REJECTED_ROWS = unreadable_rows("project_rejected_rows")

CASES = Table(
    "cases",
    "One row per case, about its first defendant. Ids and passages come from the judgments, and may name people.",
    {
        "case_id": text("As given, or the name of its file, or else a digest of its content"),
        "profile": Column("int", "Its group; null unless over half of the map's variables are known"),
        "province": text("In pinyin"),
        "region_level": Column("int", "1 to 5: its province's number of cases, by natural breaks"),
        "age": number("In the year of the judgment"),
        "amount": number("The money of the offence, in yuan"),
        "position": text("staff, department_manager, deputy_head, head or other"),
        "department": text("owner_unit, administrative, party_government or other"),
        "rank": text("non_state, grassroots, middle or senior"),
        "stages": Column("map<string,int>", "The number of words about each stage of bidding"),
        "stage_words": Column("map<string,int>", "The count of each of those words"),
        "behaviours": Column("map<string,int>", "The count of each behaviour word that passed the frequency cut"),
        "passages": Column("map<string,string>", "For each value and word, the text that it came from"),
        "source_file": text("The file that it came from"),
        **RUN,
    },
)

CASE_PROFILES = Table(
    "case_profiles",
    "The groups of the latest map. They describe cases that were tried and published, and name nobody.",
    {
        "profile": Column("int", "Numbered from 1, the largest first"),
        "cases": Column("int", "The number of cases in it"),
        "description": text("What sets it apart, in words"),
        "median_age": number("Like the next four, null if fewer than five of its cases have the value"),
        "median_amount": number("In yuan"),
        "position": text("The commonest"),
        "department": text("The commonest"),
        "rank": text("The commonest"),
        "region_levels": Column("map<string,int>", "The number of its cases at each regional level"),
        "stages": Column("map<string,double>", "The mean number of words about each stage"),
        "behaviours": Column("map<string,double>", "The mean number of words of each type of behaviour"),
        "kmo": number("The Kaiser-Meyer-Olkin measure of its behaviour words; null if the group is too small"),
        "bartlett_p": number("The p-value of Bartlett's test of sphericity"),
        "components": Column("array<string>", "The leading word of each principal component with an eigenvalue over 1"),
        **RUN,
    },
)

CASE_REJECTED_ROWS = unreadable_rows("case_rejected_rows")
