// Synthetic requests, written by a language model. Each is its tools, then its phrasings.
// {n} is a number, {p} a person, {c} a company and {e} an email address. Several requests share
// their tools, and several share their subject, so that neither alone distinguishes them.

const TEXT = `
find_order get_payment create_refund send_email
I want a refund for order {n} | please give me my money back for order {n} | can you refund {p}'s purchase? | refund the payment on order {n} | {p} is asking to be reimbursed for order {n} | I'd like to get my purchase refunded | issue a refund to {e} | the item was faulty and I want my money back

find_order get_shipment track_parcel send_email
where is my parcel? order {n} | my package hasn't arrived yet | track the shipment for order {n} | {p} says the delivery is late | when will order {n} be delivered? | check the delivery status of my package | my order still has not shown up | what is the tracking status for parcel {n}

find_order get_shipment update_order send_email
change the delivery address on order {n} | I moved, please ship to 12 Elm Street instead | update the shipping address for {p} | send order {n} to a different address | wrong address on my order, can you fix it? | {p} needs the package redirected to a new address | correct the destination address of order {n} | switch my shipping address to the office

find_user verify_identity reset_password send_email
I forgot my password | reset the password for {e} | {p} can't remember their password | I need a new password for my account | send a password reset link to {p} | help, my password doesn't work anymore | how do I recover my password? | lost my login password, please reset it

find_user get_subscription update_subscription send_email
cancel my subscription | I want to end my membership | please stop renewing {p}'s plan | terminate the subscription for {e} | {c} would like to cancel their plan | how do I unsubscribe from the paid plan? | I no longer want this subscription | discontinue my monthly membership

find_user get_invoice render_pdf send_email
send me a copy of invoice {n} | I need last month's invoice as a PDF | resend the invoice to {e} | {c} never received their invoice | can I get the receipt for my last payment? | email {p} their latest invoice | please provide a duplicate of invoice {n} | could you forward my billing statement again

graph_search list_deals dashboard_query
summarize the pipeline status for {c} | how are our open deals with {c} doing? | give me an overview of the sales pipeline for {c} | what's the state of the opportunities at {c}? | pipeline summary for {p}'s accounts | which deals are in progress with {c} | show where each deal stands for {c} | recap the sales pipeline for account {n}

list_events find_slot create_event send_invite
schedule a meeting with {p} | book a call with {p} next week | find a time for me and {p} to meet | set up a meeting with the {c} team | put a catch-up with {p} on my calendar | arrange a call with {e} tomorrow | can you get a meeting booked for Thursday? | organise a short meeting with {p}

list_events find_slot create_event send_invite
block out my holiday from the {n}th | mark me as on vacation next week | I'm taking annual leave in a month, add it | record {p}'s vacation days | add my time off for the holidays | I will be away on leave for two weeks | put my vacation in as out of office | log holiday leave for {p}

git_log get_build deploy_service check_health
deploy the latest build to production | ship release {n} to production | roll out the new version of the service | push the current release live | release build {n} to the production servers | can you deploy the newest version? | promote the staging build to production | put the latest release into production

git_log list_releases rollback_service check_health
roll back the last deployment | revert production to the previous version | undo release {n}, it's broken | go back to the prior release | the deploy broke things, roll it back | restore the earlier version of the service | back out the latest release | revert the deployment from this morning

search_logs query_metrics get_trace create_ticket
why is the API so slow today? | investigate the latency spike | response times have gone up, find out why | the service is sluggish, what's causing it | look into the slow requests on the API | diagnose the high latency on checkout | {c} reports that responses are very slow | find the cause of the API slowdown

get_pull_request read_diff run_tests post_comment
review pull request {n} | can you look over {p}'s pull request? | give feedback on the code changes in PR {n} | do a code review of this branch | check my pull request before I merge | please review the diff from {p} | go through the changes in pull request {n} and comment | I need a code review

create_user assign_groups order_laptop send_email
onboard our new hire {p} | {p} starts on Monday, set up their accounts | get the new employee set up | prepare accounts and a laptop for the new starter | a new colleague is joining, please onboard them | run onboarding for {e} | set up access for the new team member {p} | we hired {p}, get them onboarded

read_receipt check_policy create_expense notify_manager
file an expense for my taxi ride | submit this receipt for reimbursement | claim my hotel costs as expenses | add a {n} dollar lunch to my expense report | I need to expense a train ticket | create an expense claim from this receipt | log {p}'s travel expenses | put in an expense report for the conference

search_flights check_policy book_flight send_email
book me a flight to Berlin | I need to fly to Tokyo next month | get {p} a plane ticket to Madrid | reserve flights for the conference trip | find and book a return flight for Tuesday | arrange air travel for {p} | buy an economy flight to Chicago | can you sort out my flights for the client visit

run_sql make_chart write_doc
make the weekly revenue report | how much did we earn last week? chart it | prepare this week's sales figures | I need the revenue numbers for the past week | put together a weekly income summary | chart our revenue for week {n} | write up last week's sales results | generate the report on weekly earnings

run_sql make_chart write_doc
analyse customer churn this quarter | how many customers did we lose? | show the churn rate by month | why are users leaving us? look at retention | break down customer attrition by plan | report on customer retention and churn | chart how many subscribers churned | what is our customer churn trend

read_doc translate_text write_doc
translate this page into French | I need the handbook in Spanish | make a German version of the document | can you translate {p}'s memo to Japanese? | convert this article into Italian | produce a Portuguese translation of the guide | translate document {n} to Dutch | put this text into Korean for me

read_doc extract_clauses check_policy write_doc
review the contract from {c} | check this agreement for risky clauses | are there any red flags in the {c} contract? | look over the terms of this vendor agreement | flag unusual clauses in contract {n} | is this supplier contract safe to sign? | go through the legal terms {p} sent | assess the risks in the attached agreement

check_stock find_supplier create_purchase_order
we're running low on printer paper, reorder it | restock item {n} | order more inventory for the low stock items | replenish the warehouse stock of cables | stock is almost out, place a new order | reorder supplies from {c} | buy more units, inventory is low | top up our stock of packaging

get_transcript summarize_text create_task send_email
summarize today's meeting | write up notes from the call with {c} | what were the action items from the meeting? | send out the minutes of this morning's meeting | recap the discussion with {p} | turn the call transcript into meeting notes | give me the key points of the team meeting | draft the minutes and next steps from our call

list_certificates issue_certificate reload_proxy check_health
renew the TLS certificate | our SSL cert is about to expire | the website certificate expired, replace it | rotate the HTTPS certificate for the shop | get a fresh SSL certificate installed | browsers warn that the certificate is out of date | update the expiring certificate on server {n} | reissue the site's security certificate

list_backups restore_backup run_sql
restore the database from last night's backup | recover yesterday's database snapshot | we lost data, bring back the backup | load backup {n} into the database | {p} dropped a table, restore it from backup | recover the deleted records from a backup | reinstate the database from the latest snapshot | pull the most recent backup and restore it

read_resume get_job score_candidate post_comment
screen this resume for the engineer role | is {p} a good fit for the job? | evaluate the applicant's CV | assess this candidate against the job description | rate {p}'s job application | should we interview this applicant? | check whether the candidate meets the role requirements | go over the resume that {p} submitted

find_user export_data delete_user send_email
delete all my personal data | {p} wants their account erased under GDPR | remove my account and information permanently | process a data deletion request for {e} | I want you to forget everything about me | erase the personal information of user {n} | wipe my data from your systems | handle the erasure request from {p}

web_search read_page write_doc
research our competitor {c} | what are our rivals doing lately? | compare us with the competition | put together a competitive analysis of {c} | find out how competitors price their products | I need a briefing on competing companies | analyse the main competitors in our market | how does {c} stack up against us as a competitor

read_doc draft_post schedule_post
write a tweet announcing the launch | draft a social media post about the new feature | post about our webinar on social channels | create a LinkedIn post for the announcement | share the blog article on social media | schedule a tweet about the sale | I need a social post promoting the event | announce the update on our social accounts

list_transactions list_invoices match_records write_sheet
reconcile the bank statement for last month | match the payments against our invoices | do the month-end bank reconciliation | check that the ledger agrees with the bank | reconcile account {n} | find transactions that don't match the books | balance the books against the bank transactions | run the reconciliation for {c}'s payments

find_user list_groups assign_groups notify_manager
give {p} access to the finance folder | I need permission to open the dashboard | grant {e} access to the repository | can I get access to the shared drive? | add {p} to the group so they can access the wiki | requesting permissions for the analytics tool | let {p} have access to the design files | please grant me rights to the project folder
`;

export const REQUESTS = TEXT.trim()
  .split('\n\n')
  .map((block) => block.split('\n'))
  .map(([tools, phrasings]) => ({ tools: tools.split(' '), phrasings: phrasings.split(' | ') }));
