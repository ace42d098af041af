// Generated from schema.graphql and operations/ by `npm run generate`. Do not edit.
/** Internal type. DO NOT USE DIRECTLY. */
type Exact<T extends { [key: string]: unknown }> = { [K in keyof T]: T[K] };
/** Internal type. DO NOT USE DIRECTLY. */
export type Incremental<T> = T | { [P in keyof T]?: P extends ' $fragmentName' | '__typename' ? T[P] : never };
/** More cards to wait on. */
export type AddBlockersInput = {
  /** The card that is to wait. */
  cardId: string | number;
  /** Cards of the same board. */
  blockedBy: Array<string | number>;
};

/** A person's decision. */
export type ApproveCardInput = {
  /** A card in review. */
  cardId: string | number;
  /** The revision that was seen. */
  revision: number;
  /** False blocks the card. */
  approved: boolean;
  /** The reason, which becomes a comment. */
  notes?: string | null | undefined;
};

/** A person's decision on a diff. */
export type ApproveChangeInput = {
  /** A card whose change is in APPROVAL. */
  cardId: string | number;
  /** The head that was seen. */
  head: string;
  /** False parks the card. */
  approved: boolean;
  /** The reason, which becomes a comment. */
  notes?: string | null | undefined;
};

/** A board to put away. */
export type ArchiveBoardInput = {
  /** A brd_ id or its owner's agt_ id. Omitted: the company board. */
  board?: string | number | null | undefined;
};

/** A card to put away. */
export type ArchiveCardInput = {
  /** A done card. */
  cardId: string | number;
};

/** Which done cards to put away. */
export type ArchiveCardsInput = {
  /** A brd_ id or its owner's agt_ id. Omitted: the company board. */
  board?: string | number | null | undefined;
  /** Those that became done before this time. */
  doneBefore: string;
};

/** A hand-over. */
export type AssignCardInput = {
  /** A todo or blocked card. */
  cardId: string | number;
  /** An agent's name. Null unassigns; leaving it out is MissingAssignee. */
  assignee?: string | null | undefined;
};

/** What came of a try at moving a gated card. */
export type AttemptOutcome =
  | 'PASSED'
  | 'REFUSED'
  | 'FORCED';

/** Caps for each period. With neither cap there is no budget. */
export type BudgetInput = {
  /** The cap on tokens. */
  tokens?: number | null | undefined;
  /** The cap on money, in millionths of a US dollar. */
  microUsd?: number | null | undefined;
  /** DAY by default. */
  period?: BudgetPeriod | null | undefined;
};

/** A UTC day, a week from Monday, or a calendar month. */
export type BudgetPeriod =
  | 'DAY'
  | 'WEEK'
  | 'MONTH';

/** A card to give up. */
export type CancelCardInput = {
  /** An open card. */
  cardId: string | number;
  /** Kept as its note. */
  reason: string;
  /** Also cancel the open cards below it, even if it is done itself. */
  withChildren?: boolean | null | undefined;
};

/** A session to cancel. */
export type CancelSessionInput = {
  /** Its id. */
  sessionId: string | number;
};

/** A board's four columns, in order. */
export type CardStatus =
  | 'TODO'
  | 'DOING'
  | 'BLOCKED'
  | 'DONE';

/** How far a change is on its way to the landing branch. */
export type ChangeState =
  | 'OPEN'
  | 'APPROVAL'
  | 'QUEUED'
  | 'CHECKING'
  | 'LANDED';

/** Replaces all of an agent's settings for questions. */
export type ColleaguesInput = {
  /** The only agents that it may ask. By default any colleague. */
  ask?: Array<string> | null | undefined;
  /** Whether it answers questions. True by default. */
  answer?: boolean | null | undefined;
  /** For each session: 10 by default, 100 at most. */
  maxQuestions?: number | null | undefined;
  /** How long a question waits: 300 by default, 3,600 at most. */
  timeoutSeconds?: number | null | undefined;
  /** Whether running sessions on its board are colleagues too, if they set this as well. */
  crew?: boolean | null | undefined;
};

/** A new comment. */
export type CommentOnCardInput = {
  /** Any card, a done one too. */
  cardId: string | number;
  /** Up to 20,000 characters. */
  body: string;
  /** Up to 10 of the card's attachments, which go with it. */
  attachmentIds?: Array<string | number> | null | undefined;
};

/** Omitted settings stay as they are. */
export type ConfigureBoardInput = {
  /** A brd_ id or its owner's agt_ id. Omitted: the company board. */
  board?: string | number | null | undefined;
  /** A paused board queues no session. */
  paused?: boolean | null | undefined;
  /** How often a card is started before it needs a person, from 1 to 1,000. */
  maxWakes?: number | null | undefined;
  /** How many cards agents may create in a session or for a goal, from 1 to 100,000. */
  maxCards?: number | null | undefined;
  /** Needs an admin key. Cards created from now on are gated; null ends that. */
  gates?: GatePolicyInput | null | undefined;
};

/** A new card. */
export type CreateCardInput = {
  /** A brd_ id or its owner's agt_ id. Omitted: the caller's own board. */
  board?: string | number | null | undefined;
  /** Up to 200 characters. */
  title: string;
  /** The brief, up to 20,000 characters. A card created as done keeps it as its note. */
  body?: string | null | undefined;
  /** By default TODO, or BLOCKED if it has an open blocker. DOING claims it. */
  status?: CardStatus | null | undefined;
  /** The agent to start on it. */
  assignee?: string | null | undefined;
  /** Up to 50 cards of this board that must be done first. */
  blockedBy?: Array<string | number> | null | undefined;
  /** Creating again with the same key returns the same card. */
  key?: string | null | undefined;
  /** Among an agent's due cards, the highest starts first. 0 by default. */
  priority?: number | null | undefined;
  /** Up to 20. */
  labels?: Array<string> | null | undefined;
  /** The card of which this is a subtask. A run's default is the card it was woken on. */
  parentId?: string | number | null | undefined;
  /** A JSON object of up to 16 KB. */
  metadata?: unknown;
};

/** A schedule to create. */
export type CreateScheduleInput = {
  /** The agent to run. */
  agent: string;
  /** Five fields: minute, hour, day, month and weekday. */
  cron: string;
  /** An IANA name, in any letter case. UTC by default. */
  timezone?: string | null | undefined;
  /** What the agent is told at each fire. */
  prompt: string;
  /** If a schedule of the organization has this key, that one is changed to match. */
  key?: string | null | undefined;
};

/** An attachment to delete. */
export type DeleteAttachmentInput = {
  /** An att_ id. */
  attachmentId: string | number;
};

/** A schedule to delete. */
export type DeleteScheduleInput = {
  /** Its id. */
  scheduleId: string | number;
};

/** Omitted fields stay as they are, and null empties one. */
export type EditCardInput = {
  /** The card to edit. */
  cardId: string | number;
  /** Make the edit only if the card is still at this version. */
  expectedVersion?: number | null | undefined;
  /** A new title. */
  title?: string | null | undefined;
  /** A new brief. */
  body?: string | null | undefined;
  /** A new note. */
  note?: string | null | undefined;
  /** Any status. Omitted: whatever the other changes imply. */
  status?: CardStatus | null | undefined;
  /** Writing it clears the wake. */
  assignee?: string | null | undefined;
  /** Replaces all its blockers. */
  blockedBy?: Array<string | number> | null | undefined;
  /** A new priority. */
  priority?: number | null | undefined;
  /** Replaces its labels. */
  labels?: Array<string> | null | undefined;
  /** Replaces its metadata. */
  metadata?: unknown;
};

/** Every change of status is MOVED, whoever made it; `reason` tells a heal or a parking from the rest. */
export type EventKind =
  | 'CREATED'
  | 'MOVED'
  | 'ASSIGNED'
  | 'EDITED'
  | 'COMMENTED'
  | 'WOKEN'
  | 'REPORTED'
  | 'SESSION_CHANGED'
  | 'BOARD_CHANGED'
  | 'GATE_ATTEMPTED'
  | 'REPLY_CHANGED'
  | 'ATTACHMENT_CHANGED';

/** A schedule to fire. */
export type FireScheduleInput = {
  /** Its id. */
  scheduleId: string | number;
};

/** A move round the gates. */
export type ForceCardInput = {
  /** A gated card that is not done. */
  cardId: string | number;
  /** Where to put it, whatever the gates and caps say. */
  stage: Stage;
  /** Why. It is kept as a comment. */
  reason: string;
};

/** A whole policy. What is left out takes its default. */
export type GatePolicyInput = {
  /** Up to 50 globs that every card's scope must lie within. By default, any path. */
  ceiling?: Array<string> | null | undefined;
  /** Up to 20 agents. The first that are independent of a card review it. */
  reviewers?: Array<string> | null | undefined;
  /** How many reviewers must pass a card: 1, or by default 2. */
  reviews?: number | null | undefined;
  /** How many cards IN_PROGRESS may hold. 3 by default. */
  wipInProgress?: number | null | undefined;
  /** How many cards IN_REVIEW may hold. 2 by default. */
  wipInReview?: number | null | undefined;
  /** The confidence that a submission needs. */
  thresholds?: ThresholdsInput | null | undefined;
  /** The lowest risk that an agent's plan may give. */
  minRisk?: Risk | null | undefined;
  /** The lowest eval threshold that an agent's plan may give. */
  minEvalThreshold?: number | null | undefined;
  /** A card that is sent back more often than this is blocked. 3 by default. */
  retryCeiling?: number | null | undefined;
  /** A card's budget by default, and the most that an agent's plan may give. */
  budgetTokens?: number | null | undefined;
  /** A card's time by default, and the most that an agent's plan may give. */
  deadlineSeconds?: number | null | undefined;
};

/** Why nothing can land, though no card is to blame. */
export type HoldReason =
  | 'CHECK_FAILS'
  | 'BASE_CONFLICTS'
  | 'CHECKED_OUT'
  | 'GATEWAY_FAILED';

/** A way to resolve an item. docs/needs-you.md gives the mutation for each. */
export type NeedAction =
  | 'REPLY'
  | 'RETRY'
  | 'RELEASE'
  | 'ASSIGN'
  | 'PLAN'
  | 'REPLAN'
  | 'REVIEW_AGAIN'
  | 'SET_REVIEWERS'
  | 'RECORD_CHECK'
  | 'APPROVE'
  | 'APPROVE_CHANGE'
  | 'RAISE_BUDGET'
  | 'RESUME_AGENT'
  | 'RESUME_BOARD'
  | 'CANCEL'
  | 'START_WORKER'
  | 'MEND_LANDING'
  | 'MEND_SYNC';

/** Why a person is needed, in the order in which items are listed. */
export type NeedKind =
  | 'CANNOT_WORK'
  | 'NO_WORKER'
  | 'LANDING_HELD'
  | 'SYNC_PROBLEM'
  | 'PAUSED'
  | 'OVER_BUDGET'
  | 'QUESTION'
  | 'APPROVAL'
  | 'CHECK'
  | 'PLAN'
  | 'UNASSIGNED'
  | 'NO_SESSION'
  | 'WAKE_LIMIT'
  | 'PARKED';

/** Who shares a note: the sessions of one tree, or all those on a board. */
export type NoteScope =
  | 'TREE'
  | 'BOARD';

/** How a done card ended. */
export type Outcome =
  | 'COMPLETED'
  | 'CANCELLED';

/** What the model said, a tool call, a tool's result, or a program's text. */
export type OutputKind =
  | 'SAID'
  | 'TOOL_CALL'
  | 'TOOL_RESULT'
  | 'PROGRAM';

/** Why a card was parked. */
export type ParkReason =
  | 'BY_HAND'
  | 'RUN_ENDED'
  | 'RETRIES_USED'
  | 'COOLDOWN_LIMIT'
  | 'WAKE_LIMIT'
  | 'OVER_BUDGET'
  | 'NOT_SEATED'
  | 'AGENT_DELETED'
  | 'BLOCKER_CANCELLED'
  | 'GATE'
  | 'NO_REVIEW'
  | 'QUESTION'
  | 'UNCOMMITTED'
  | 'CONFLICTS'
  | 'REJECTED';

/** What done means for a card, and who is to do it. */
export type PlanCardInput = {
  /** A card in BACKLOG. */
  cardId: string | number;
  /** The acceptance criteria, which its reviewers judge it by. */
  criteria: string;
  /** The agent to start on it. */
  assignee: string;
  /** Up to 50 globs of the paths that it may change. By default, the ceiling. */
  scope?: Array<string> | null | undefined;
  /** MED by default, or the policy's minRisk if that is higher. */
  risk?: Risk | null | undefined;
  /** The tokens that its sessions may use, reviews included. */
  budgetTokens?: number | null | undefined;
  /** The time that it has from its first claim. */
  deadlineSeconds?: number | null | undefined;
  /** An eval score from 0 to 1 that it needs, in place of passing tests. */
  evalThreshold?: number | null | undefined;
};

/** Whether a question still waits, and if not, why. */
export type QuestionStatus =
  | 'WAITING'
  | 'ANSWERED'
  | 'DECLINED'
  | 'TIMED_OUT'
  | 'COLLEAGUE_ENDED'
  | 'ASKER_ENDED';

/** The result of a card's tests or eval. Give at least one. */
export type RecordCheckInput = {
  /** A card in review. */
  cardId: string | number;
  /** The revision that was checked. */
  revision: number;
  /** False sends the card back. */
  testsPassed?: boolean | null | undefined;
  /** From 0 to 1. One below the card's threshold sends it back. */
  evalScore?: number | null | undefined;
  /** The findings, which become a comment. */
  notes?: string | null | undefined;
};

/** The key to issue in return for the code. */
export type RedeemSignInCodeInput = {
  /** What the key is for. */
  name: string;
};

/** A comment that the card's assignee is certain to get. */
export type ReplyToCardInput = {
  /** Any card, a done one too. */
  cardId: string | number;
  /** Up to 20,000 characters. */
  body: string;
  /** Up to 10 of the card's attachments, which go with it. */
  attachmentIds?: Array<string | number> | null | undefined;
};

/** An agent that can work again. */
export type ResumeAgentInput = {
  /** Its name. */
  name: string;
};

/** A key to revoke. */
export type RevokeKeyInput = {
  /** Its key_ id. */
  keyId: string | number;
};

/** A card's tier, which sets the confidence that it needs. CRITICAL needs a person too. */
export type Risk =
  | 'LOW'
  | 'MED'
  | 'HIGH'
  | 'CRITICAL';

/** Why finished work was returned to its agent. */
export type SendBackCause =
  | 'CONFLICT'
  | 'CHECK'
  | 'COMMIT'
  | 'SCOPE'
  | 'MISSING'
  | 'REQUEST';

/** What queued a session. */
export type SessionCause =
  | 'WAKE'
  | 'DIGEST'
  | 'SCHEDULE'
  | 'REVIEW'
  | 'DELEGATION'
  | 'MANUAL';

/** A session is live while it is QUEUED or RUNNING. */
export type SessionStatus =
  | 'QUEUED'
  | 'RUNNING'
  | 'COMPLETED'
  | 'FAILED'
  | 'CANCELLED';

/** Where a gated card stands. */
export type Stage =
  | 'BACKLOG'
  | 'PLANNED'
  | 'IN_PROGRESS'
  | 'IN_REVIEW'
  | 'BLOCKED'
  | 'DONE';

/** The confidence that a submission needs, from 0 to 1. */
export type ThresholdsInput = {
  /** 0.60 by default. */
  low?: number | null | undefined;
  /** 0.80 by default. */
  med?: number | null | undefined;
  /** 0.95 by default. */
  high?: number | null | undefined;
  /** 0.99 by default. */
  critical?: number | null | undefined;
};

/** A board to bring back. */
export type UnarchiveBoardInput = {
  /** A brd_ id or its owner's agt_ id. Omitted: the company board. */
  board?: string | number | null | undefined;
};

/** A card to bring back. */
export type UnarchiveCardInput = {
  /** An archived card. */
  cardId: string | number;
};

/** Omitted fields stay as they are, and null restores a field's default. */
export type UpdateAgentInput = {
  /** Up to 100 characters, matched without regard to case or outer spaces. */
  name: string;
  /** What it is good for. */
  description?: string | null | undefined;
  /** Whether it owns the company board. At most one agent does. */
  ceo?: boolean | null | undefined;
  /** Whether it seats itself and its roster on a board of its own. */
  board?: boolean | null | undefined;
  /** The agents that it may delegate to. */
  roster?: Array<string> | null | undefined;
  /** Its caps. */
  budget?: BudgetInput | null | undefined;
  /** Its settings for questions. */
  colleagues?: ColleaguesInput | null | undefined;
  /** The only tools that its sessions have. By default all of them. */
  tools?: Array<string> | null | undefined;
  /** How often an interrupted card starts again by itself: 0 by default, 100 at most. */
  retries?: number | null | undefined;
};

/** A move of status. */
export type UpdateCardInput = {
  /** The card to move. */
  cardId: string | number;
  /** DOING claims it. Repeat the present status to write only the note. */
  status?: CardStatus | null | undefined;
  /** Needed for DONE, unless the card has one. A blank one erases nothing. */
  note?: string | null | undefined;
};

/** Changes to a schedule. What is left out or null stays as it is. */
export type UpdateScheduleInput = {
  /** Its id. */
  scheduleId: string | number;
  /** Five fields: minute, hour, day, month and weekday. */
  cron?: string | null | undefined;
  /** An IANA name, in any letter case. */
  timezone?: string | null | undefined;
  /** What the agent is told at each fire. */
  prompt?: string | null | undefined;
  /** Fires that fall in a pause are not made up for. */
  paused?: boolean | null | undefined;
  /** A new key, which no other schedule has. */
  key?: string | null | undefined;
};

/** FAIL sends the card back to its worker, and BLOCK stops it. */
export type Verdict =
  | 'PASS'
  | 'FAIL'
  | 'BLOCK';

/** Why nobody is working on a card. */
export type WaitReason =
  | 'UNASSIGNED'
  | 'BLOCKERS'
  | 'ASSIGNEE_BUSY'
  | 'EARLIER_SESSION'
  | 'GATEWAY'
  | 'NO_SESSION'
  | 'OVER_BUDGET'
  | 'PARKED'
  | 'WAKE_LIMIT'
  | 'PAUSED'
  | 'SCHEDULE'
  | 'PLAN'
  | 'WIP'
  | 'REVIEW'
  | 'CHECK'
  | 'APPROVAL'
  | 'COOLDOWN'
  | 'RETRY'
  | 'ANSWER'
  | 'LANDING';

/** Why the clock woke an agent on a card. */
export type WakeReason =
  | 'ASSIGNED'
  | 'RETURNED'
  | 'BLOCKERS_DONE'
  | 'SENT_BACK'
  | 'BUDGET_RESTORED'
  | 'REPLY'
  | 'ANSWER'
  | 'CHANGES_REQUESTED'
  | 'RETRY'
  | 'COOLDOWN';

export type ViewerQueryVariables = Exact<{ [key: string]: never; }>;


export type ViewerQuery = { viewer: { id: string, name: string, scopes: Array<string> } };

export type RedeemSignInCodeMutationVariables = Exact<{
  input: RedeemSignInCodeInput;
}>;


export type RedeemSignInCodeMutation = { redeemSignInCode:
    | { __typename: 'KeyCreated', keyId: string, token: string }
    | { __typename: 'InvalidInput', code: string, message: string }
   };

export type RevokeKeyMutationVariables = Exact<{
  input: RevokeKeyInput;
}>;


export type RevokeKeyMutation = { revokeKey:
    | { __typename: 'KeyRevoked' }
    | { __typename: 'InvalidInput', code: string, message: string }
   };

export type ArchivedCardsQueryVariables = Exact<{
  board?: string | number | null | undefined;
  search?: string | null | undefined;
  after?: string | null | undefined;
}>;


export type ArchivedCardsQuery = { board: { id: string, cards: { nodes: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type ArchivedBoardsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type ArchivedBoardsQuery = { boards: { nodes: Array<{ id: string, archivedAt: string | null, owner: { name: string } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type CardByNumberQueryVariables = Exact<{
  board?: string | number | null | undefined;
  number: string;
}>;


export type CardByNumberQuery = { cardNamed: { id: string } | null };

export type ArchiveCardMutationVariables = Exact<{
  input: ArchiveCardInput;
}>;


export type ArchiveCardMutation = { archiveCard:
    | { __typename: 'CardChanged' }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'StillOpen', code: string, message: string }
   };

export type UnarchiveCardMutationVariables = Exact<{
  input: UnarchiveCardInput;
}>;


export type UnarchiveCardMutation = { unarchiveCard:
    | { __typename: 'CardChanged' }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
   };

export type ArchiveCardsMutationVariables = Exact<{
  input: ArchiveCardsInput;
}>;


export type ArchiveCardsMutation = { archiveCards:
    | { __typename: 'CardsChanged', count: number, hasMore: boolean }
    | { __typename: 'NoBoard', code: string, message: string }
   };

export type ArchiveBoardMutationVariables = Exact<{
  input: ArchiveBoardInput;
}>;


export type ArchiveBoardMutation = { archiveBoard:
    | { __typename: 'BoardConfigured' }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'StillOpen', code: string, message: string }
   };

export type UnarchiveBoardMutationVariables = Exact<{
  input: UnarchiveBoardInput;
}>;


export type UnarchiveBoardMutation = { unarchiveBoard:
    | { __typename: 'BoardConfigured' }
    | { __typename: 'NoBoard', code: string, message: string }
   };

export type AttachmentInfoFragment = { id: string, name: string, size: number, mediaType: string, createdAt: string, author: { id: string, name: string } };

export type CardAttachmentsQueryVariables = Exact<{
  id: string | number;
}>;


export type CardAttachmentsQuery = { card: { id: string, attachments: Array<{ id: string, name: string, size: number, mediaType: string, createdAt: string, author: { id: string, name: string } }> } | null };

export type DeleteAttachmentMutationVariables = Exact<{
  input: DeleteAttachmentInput;
}>;


export type DeleteAttachmentMutation = { deleteAttachment:
    | { __typename: 'AttachmentDeleted', attachmentId: string }
    | { __typename: 'UnknownAttachment', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
   };

export type BoardInfoFragment = { id: string, paused: boolean, archivedAt: string | null, maxWakes: number, owner: { name: string }, counts: { todo: number, doing: number, blocked: number, done: number }, gates: { wipInProgress: number, wipInReview: number, reviewers: Array<string> } | null };

export type BoardCardFragment = { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null };

export type EventInfoFragment = { cursor: string, number: number, kind: EventKind, reason: string | null, at: string, cardId: string | null, sessionId: string | null, actor: { id: string, name: string } };

export type BoardsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type BoardsQuery = { boards: { nodes: Array<{ id: string, cursor: string, owner: { name: string }, counts: { todo: number, doing: number, blocked: number } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type BoardHeadQueryVariables = Exact<{
  board?: string | number | null | undefined;
}>;


export type BoardHeadQuery = { board: { id: string, paused: boolean, archivedAt: string | null, maxWakes: number, owner: { name: string }, counts: { todo: number, doing: number, blocked: number, done: number }, gates: { wipInProgress: number, wipInReview: number, reviewers: Array<string> } | null } | null };

export type CardPageFragment = { eventCursor: string, nodes: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } };

export type BoardOpeningQueryVariables = Exact<{
  board?: string | number | null | undefined;
  first?: number | null | undefined;
}>;


export type BoardOpeningQuery = { board: { id: string, paused: boolean, archivedAt: string | null, maxWakes: number, DOING: { eventCursor: string, nodes: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } }, TODO: { eventCursor: string, nodes: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } }, BLOCKED: { eventCursor: string, nodes: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } }, DONE: { eventCursor: string, nodes: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } }, owner: { name: string }, counts: { todo: number, doing: number, blocked: number, done: number }, gates: { wipInProgress: number, wipInReview: number, reviewers: Array<string> } | null } | null };

export type BoardSearchQueryVariables = Exact<{
  board?: string | number | null | undefined;
  search: string;
  after?: string | null | undefined;
}>;


export type BoardSearchQuery = { board: { id: string, cards: { nodes: Array<{ id: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type BoardCardsQueryVariables = Exact<{
  board?: string | number | null | undefined;
  status?: Array<CardStatus> | CardStatus | null | undefined;
  assignee?: string | null | undefined;
  first?: number | null | undefined;
  after?: string | null | undefined;
}>;


export type BoardCardsQuery = { board: { id: string, cards: { eventCursor: string, nodes: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type BoardChangedSubscriptionVariables = Exact<{
  board?: string | number | null | undefined;
  after?: string | null | undefined;
  affected?: number | null | undefined;
}>;


export type BoardChangedSubscription = { boardChanged: { cursor: string, number: number, kind: EventKind, reason: string | null, at: string, cardId: string | null, sessionId: string | null, card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } | null, affected: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null }>, actor: { id: string, name: string } } };

export type ConfigureBoardMutationVariables = Exact<{
  input: ConfigureBoardInput;
}>;


export type ConfigureBoardMutation = { configureBoard:
    | { __typename: 'BoardConfigured', board: { id: string, paused: boolean, archivedAt: string | null, maxWakes: number, owner: { name: string }, counts: { todo: number, doing: number, blocked: number, done: number }, gates: { wipInProgress: number, wipInReview: number, reviewers: Array<string> } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownMember', code: string, message: string }
   };

export type CardDetailQueryVariables = Exact<{
  id: string | number;
}>;


export type CardDetailQuery = { card: { body: string, bodyHtml: string, note: string | null, noteHtml: string | null, questionHtml: string | null, startedAt: string | null, parentId: string | null, wakeCount: number, createdAt: string, id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, change: { state: ChangeState, head: string | null, queue: string | null, branch: string, running: boolean, problem: string | null, fileCount: number, leftOut: Array<string>, approvedBy: string | null, landedAs: string | null, check: { head: string, passed: boolean, outputCut: boolean } | null, sentBack: { cause: SendBackCause, paths: Array<string> } | null } | null, attachments: Array<{ id: string, name: string, size: number, mediaType: string, createdAt: string, author: { id: string, name: string } }>, createdBy: { id: string, name: string }, question: { text: string, options: Array<string>, askedAt: string } | null, gate: { criteria: string | null, scope: Array<string>, budgetTokens: number | null, deadlineSeconds: number | null, evalThreshold: number | null, artifact: string | null, retries: number, blockedReason: string | null, testsPassed: boolean | null, evalScore: number | null, approvedBy: string | null, stage: Stage, risk: Risk, revision: number, reviews: Array<{ reviewer: string, revision: number, verdict: Verdict, notes: string | null }> } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number } } | null };

export type CardCommentsQueryVariables = Exact<{
  id: string | number;
  after?: string | null | undefined;
}>;


export type CardCommentsQuery = { card: { id: string, comments: { nodes: Array<{ id: string, body: string, createdAt: string, isReply: boolean, deliveredAt: string | null, author: { id: string, name: string } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type CardHistoryQueryVariables = Exact<{
  id: string | number;
  after?: string | null | undefined;
}>;


export type CardHistoryQuery = { card: { id: string, history: { nodes: Array<{ cursor: string, number: number, kind: EventKind, reason: string | null, at: string, cardId: string | null, sessionId: string | null, changes: Array<{ field: string, before: unknown, after: unknown }>, attempt: { fromStage: Stage | null, toStage: Stage, outcome: AttemptOutcome, clauses: Array<string> } | null, actor: { id: string, name: string } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type CardEventFragment = { noteHtml: string | null, cursor: string, number: number, kind: EventKind, reason: string | null, at: string, cardId: string | null, sessionId: string | null, comment: { id: string, bodyHtml: string, isReply: boolean, questionId: string | null, deliveredAt: string | null, attachments: Array<{ id: string }>, author: { id: string, name: string } } | null, changes: Array<{ field: string, before: unknown, after: unknown }>, attempt: { fromStage: Stage | null, toStage: Stage, outcome: AttemptOutcome, clauses: Array<string> } | null, actor: { id: string, name: string } };

export type CardConversationQueryVariables = Exact<{
  id: string | number;
  first?: number | null | undefined;
  after?: string | null | undefined;
  last?: number | null | undefined;
  before?: string | null | undefined;
}>;


export type CardConversationQuery = { card: { id: string, history: { nodes: Array<{ noteHtml: string | null, cursor: string, number: number, kind: EventKind, reason: string | null, at: string, cardId: string | null, sessionId: string | null, comment: { id: string, bodyHtml: string, isReply: boolean, questionId: string | null, deliveredAt: string | null, attachments: Array<{ id: string }>, author: { id: string, name: string } } | null, changes: Array<{ field: string, before: unknown, after: unknown }>, attempt: { fromStage: Stage | null, toStage: Stage, outcome: AttemptOutcome, clauses: Array<string> } | null, actor: { id: string, name: string } }>, pageInfo: { hasNextPage: boolean, hasPreviousPage: boolean, startCursor: string | null, endCursor: string | null } } } | null };

export type CardRunsQueryVariables = Exact<{
  id: string | number;
  after?: string | null | undefined;
}>;


export type CardRunsQuery = { card: { id: string, sessions: { nodes: Array<{ id: string, agent: string, status: SessionStatus, cause: SessionCause, cardId: string | null, boardId: string | null, parentId: string | null, stopReason: string | null, stoppedBy: string | null, createdAt: string, startedAt: string | null, endedAt: string | null, usage: { tokens: number, microUsd: number } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type CreateCardMutationVariables = Exact<{
  input: CreateCardInput;
}>;


export type CreateCardMutation = { createCard:
    | { __typename: 'CardCreated', created: boolean, card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingTitle', code: string, message: string }
    | { __typename: 'MissingAssignee', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'UnknownMember', code: string, message: string }
    | { __typename: 'AlreadyClaimed', code: string, message: string }
    | { __typename: 'Blocked', code: string, message: string }
    | { __typename: 'AlreadyWorking', code: string, message: string }
    | { __typename: 'MissingNote', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'CardLimit', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
   };

export type CommentOnCardMutationVariables = Exact<{
  input: CommentOnCardInput;
}>;


export type CommentOnCardMutation = { commentOnCard:
    | { __typename: 'CommentAdded', comment: { id: string } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
   };

export type ReplyToCardMutationVariables = Exact<{
  input: ReplyToCardInput;
}>;


export type ReplyToCardMutation = { replyToCard:
    | { __typename: 'CommentAdded', comment: { id: string } }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
   };

export type UpdateCardMutationVariables = Exact<{
  input: UpdateCardInput;
}>;


export type UpdateCardMutation = { updateCard:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'MissingAssignee', code: string, message: string }
    | { __typename: 'UnsupportedUpdate', code: string, message: string }
    | { __typename: 'AlreadyResolved', code: string, message: string }
    | { __typename: 'AlreadyClaimed', code: string, message: string }
    | { __typename: 'Blocked', code: string, message: string }
    | { __typename: 'AlreadyWorking', code: string, message: string }
    | { __typename: 'MissingNote', code: string, message: string }
    | { __typename: 'UnreadReply', code: string, message: string }
    | { __typename: 'WakeLimit', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'BeingLanded', code: string, message: string }
    | { __typename: 'UncommittedWork', code: string, message: string }
    | { __typename: 'GateFailed', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
    | { __typename: 'WipLimit', code: string, message: string }
   };

export type EditCardMutationVariables = Exact<{
  input: EditCardInput;
}>;


export type EditCardMutation = { editCard:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'MissingTitle', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'VersionConflict', code: string, message: string }
    | { __typename: 'UnknownMember', code: string, message: string }
    | { __typename: 'DependencyCycle', code: string, message: string }
    | { __typename: 'MissingNote', code: string, message: string }
    | { __typename: 'BeingLanded', code: string, message: string }
    | { __typename: 'UncommittedWork', code: string, message: string }
    | { __typename: 'GateFailed', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
    | { __typename: 'WipLimit', code: string, message: string }
   };

export type AssignCardMutationVariables = Exact<{
  input: AssignCardInput;
}>;


export type AssignCardMutation = { assignCard:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'MissingAssignee', code: string, message: string }
    | { __typename: 'AlreadyResolved', code: string, message: string }
    | { __typename: 'UnknownMember', code: string, message: string }
    | { __typename: 'AlreadyClaimed', code: string, message: string }
    | { __typename: 'WakeLimit', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'BeingLanded', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
   };

export type AddBlockersMutationVariables = Exact<{
  input: AddBlockersInput;
}>;


export type AddBlockersMutation = { addBlockers:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'AlreadyResolved', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'DependencyCycle', code: string, message: string }
    | { __typename: 'WakeLimit', code: string, message: string }
    | { __typename: 'BeingLanded', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
   };

export type CancelCardMutationVariables = Exact<{
  input: CancelCardInput;
}>;


export type CancelCardMutation = { cancelCard:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'AlreadyResolved', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'UnreadReply', code: string, message: string }
    | { __typename: 'BeingLanded', code: string, message: string }
   };

export type PlanCardMutationVariables = Exact<{
  input: PlanCardInput;
}>;


export type PlanCardMutation = { planCard:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'MissingAssignee', code: string, message: string }
    | { __typename: 'UnknownMember', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'GateFailed', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
   };

export type ApproveCardMutationVariables = Exact<{
  input: ApproveCardInput;
}>;


export type ApproveCardMutation = { approveCard:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'StaleRevision', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
   };

export type RecordCheckMutationVariables = Exact<{
  input: RecordCheckInput;
}>;


export type RecordCheckMutation = { recordCheck:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'NotIndependent', code: string, message: string }
    | { __typename: 'StaleRevision', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
   };

export type ForceCardMutationVariables = Exact<{
  input: ForceCardInput;
}>;


export type ForceCardMutation = { forceCard:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'NoBoard', code: string, message: string }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'BeingLanded', code: string, message: string }
    | { __typename: 'UncommittedWork', code: string, message: string }
    | { __typename: 'IllegalMove', code: string, message: string }
   };

export type EventDetailFragment = { cursor: string, number: number, kind: EventKind, reason: string | null, at: string, cardId: string | null, sessionId: string | null, changes: Array<{ field: string, before: unknown, after: unknown }>, attempt: { fromStage: Stage | null, toStage: Stage, outcome: AttemptOutcome, clauses: Array<string> } | null, actor: { id: string, name: string } };

export type BoardStatsQueryVariables = Exact<{
  board?: string | number | null | undefined;
  since?: string | null | undefined;
}>;


export type BoardStatsQuery = { board: { id: string, stats: { completed: number, cancelled: number, usageWithoutCard: { tokens: number, microUsd: number }, cycleTime: { medianSeconds: number, p85Seconds: number } | null, usage: { tokens: number, microUsd: number }, days: Array<{ date: string, todo: number, doing: number, blocked: number, done: number, completed: number, cycleTime: { medianSeconds: number } | null, usage: { tokens: number, microUsd: number } }> } } | null };

export type NewestEventQueryVariables = Exact<{
  board?: string | number | null | undefined;
}>;


export type NewestEventQuery = { board: { id: string, events: { nodes: Array<{ number: number }> } } | null };

export type EventByNumberQueryVariables = Exact<{
  board?: string | number | null | undefined;
  number: number;
}>;


export type EventByNumberQuery = { board: { id: string, event: { cursor: string, number: number, kind: EventKind, reason: string | null, at: string, cardId: string | null, sessionId: string | null, snapshot: { number: number } | null, changes: Array<{ field: string, before: unknown, after: unknown }>, attempt: { fromStage: Stage | null, toStage: Stage, outcome: AttemptOutcome, clauses: Array<string> } | null, actor: { id: string, name: string } } | null } | null };

export type CardsAtQueryVariables = Exact<{
  board?: string | number | null | undefined;
  cursor: string;
  after?: string | null | undefined;
}>;


export type CardsAtQuery = { board: { id: string, cardsAt: { nodes: Array<{ cardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, stage: Stage | null, assignee: string | null, archived: boolean }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type ChangeInfoFragment = { branch: string, state: ChangeState, queue: string | null, head: string | null, running: boolean, problem: string | null, fileCount: number, leftOut: Array<string>, approvedBy: string | null, landedAs: string | null, check: { head: string, passed: boolean, outputCut: boolean } | null, sentBack: { cause: SendBackCause, paths: Array<string> } | null };

export type CardDiffQueryVariables = Exact<{
  id: string | number;
}>;


export type CardDiffQuery = { card: { id: string, change: { base: string | null, head: string | null, fileCount: number, patch: string | null, patchCut: boolean, files: Array<{ path: string, added: number | null, removed: number | null }> } | null } | null };

export type CardCheckQueryVariables = Exact<{
  id: string | number;
}>;


export type CardCheckQuery = { card: { id: string, change: { check: { output: string | null } | null } | null } | null };

export type LandingHoldOutputQueryVariables = Exact<{
  name: string;
}>;


export type LandingHoldOutputQuery = { landingQueue: { held: { output: string | null } | null } | null };

export type ApproveChangeMutationVariables = Exact<{
  input: ApproveChangeInput;
}>;


export type ApproveChangeMutation = { approveChange:
    | { __typename: 'CardChanged', card: { id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null, change: { state: ChangeState, head: string | null, queue: string | null } | null } }
    | { __typename: 'MissingCard', code: string, message: string }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownCard', code: string, message: string }
    | { __typename: 'NotAllowed', code: string, message: string }
    | { __typename: 'StaleChange', code: string, message: string }
   };

export type LandingQueueInfoFragment = { name: string, claimed: boolean, mendingCardId: string | null, held: { reason: HoldReason, message: string, since: string } | null, cards: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, change: { running: boolean, fileCount: number, handedInAt: string | null, state: ChangeState, head: string | null, queue: string | null } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null }> };

export type LandingQueuesQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type LandingQueuesQuery = { landingQueues: { nodes: Array<{ name: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type LandingQueueChangedSubscriptionVariables = Exact<{
  name: string;
}>;


export type LandingQueueChangedSubscription = { landingQueueChanged: { name: string, claimed: boolean, mendingCardId: string | null, held: { reason: HoldReason, message: string, since: string } | null, cards: Array<{ id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, change: { running: boolean, fileCount: number, handedInAt: string | null, state: ChangeState, head: string | null, queue: string | null } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null }> } };

export type NeedInfoFragment = { id: string, kind: NeedKind, title: string, message: string, actions: Array<NeedAction>, since: string | null, boardId: string | null, cardId: string | null, agent: string | null, sessionId: string | null, card: { note: string | null, noteHtml: string | null, questionHtml: string | null, id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, question: { options: Array<string> } | null, change: { head: string | null, state: ChangeState, queue: string | null } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null } | null };

export type NeedsYouInfoFragment = { count: number, hasMore: boolean, items: Array<{ id: string, kind: NeedKind, title: string, message: string, actions: Array<NeedAction>, since: string | null, boardId: string | null, cardId: string | null, agent: string | null, sessionId: string | null, card: { note: string | null, noteHtml: string | null, questionHtml: string | null, id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, question: { options: Array<string> } | null, change: { head: string | null, state: ChangeState, queue: string | null } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null } | null }> };

export type NeedsYouQueryVariables = Exact<{ [key: string]: never; }>;


export type NeedsYouQuery = { needsYou: { count: number, hasMore: boolean, items: Array<{ id: string, kind: NeedKind, title: string, message: string, actions: Array<NeedAction>, since: string | null, boardId: string | null, cardId: string | null, agent: string | null, sessionId: string | null, card: { note: string | null, noteHtml: string | null, questionHtml: string | null, id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, question: { options: Array<string> } | null, change: { head: string | null, state: ChangeState, queue: string | null } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null } | null }> } };

export type NeedsYouChangedSubscriptionVariables = Exact<{ [key: string]: never; }>;


export type NeedsYouChangedSubscription = { needsYouChanged: { count: number, hasMore: boolean, items: Array<{ id: string, kind: NeedKind, title: string, message: string, actions: Array<NeedAction>, since: string | null, boardId: string | null, cardId: string | null, agent: string | null, sessionId: string | null, card: { note: string | null, noteHtml: string | null, questionHtml: string | null, id: string, boardId: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, question: { options: Array<string> } | null, change: { head: string | null, state: ChangeState, queue: string | null } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null } | null }> } };

export type ReportQueryVariables = Exact<{
  since?: string | null | undefined;
  until?: string | null | undefined;
  first?: number | null | undefined;
}>;


export type ReportQuery = { report: { since: string, until: string, completed: number, landed: number, cancelled: number, runs: number, failedRuns: number, recovered: number, usage: { tokens: number, microUsd: number }, usageUnderWay: { tokens: number, microUsd: number }, cards: Array<{ boardId: string, note: string | null, noteHtml: string | null, id: string, number: number, title: string, status: CardStatus, outcome: Outcome | null, assignee: string | null, priority: number, labels: Array<string>, parked: boolean, scheduleId: string | null, blockers: Array<string>, blockedBy: Array<string>, version: number, updatedAt: string, completedAt: string | null, archivedAt: string | null, change: { state: ChangeState, landedAs: string | null, head: string | null, queue: string | null } | null, waiting: { reason: WaitReason, message: string, until: string | null, parkReason: ParkReason | null } | null, usage: { tokens: number, microUsd: number }, gate: { stage: Stage, risk: Risk, revision: number } | null }>, agents: Array<{ agent: string, runs: number, usage: { tokens: number, microUsd: number } }>, recoveries: Array<{ reason: WakeReason, agent: string, sessionId: string, cardId: string | null, title: string | null, at: string }> } };

export type SpendQueryVariables = Exact<{
  since?: string | null | undefined;
}>;


export type SpendQuery = { report: { runs: number, usage: { tokens: number, microUsd: number }, usageUnderWay: { tokens: number, microUsd: number }, agents: Array<{ agent: string, runs: number, usage: { tokens: number, microUsd: number } }> } };

export type SubmittedWorkQueryVariables = Exact<{
  id: string | number;
}>;


export type SubmittedWorkQuery = { card: { id: string, gate: { revision: number, criteria: string | null, artifact: string | null, reviews: Array<{ reviewer: string, revision: number, verdict: Verdict, notes: string | null }> } | null, change: { fileCount: number, check: { passed: boolean } | null } | null } | null };

export type NoteCountQueryVariables = Exact<{
  id: string | number;
}>;


export type NoteCountQuery = { notes: { total: number } };

export type SessionNotesQueryVariables = Exact<{
  id: string | number;
  scope?: NoteScope | null | undefined;
  after?: string | null | undefined;
}>;


export type SessionNotesQuery = { allNotes: { nodes: Array<{ number: number, agent: string, sessionId: string, kind: string, text: string | null, tags: Array<string> | null, supersedes: number | null, supersededBy: number | null, createdAt: string }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type SessionQuestionsQueryVariables = Exact<{
  id: string | number;
  after?: string | null | undefined;
}>;


export type SessionQuestionsQuery = { session: { id: string, questions: { nodes: Array<{ id: string, fromAgent: string, toAgent: string, status: QuestionStatus, text: string | null, answer: string | null, createdAt: string, usage: { tokens: number, microUsd: number } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } } | null };

export type OutputEntryInfoFragment = { cursor: string, number: number, kind: OutputKind, text: string, tool: string | null, at: string, omittedBefore: number };

export type SessionOutputPageQueryVariables = Exact<{
  id: string | number;
  first?: number | null | undefined;
  after?: string | null | undefined;
  last?: number | null | undefined;
  before?: string | null | undefined;
}>;


export type SessionOutputPageQuery = { session: { id: string, output: { nodes: Array<{ cursor: string, number: number, kind: OutputKind, text: string, tool: string | null, at: string, omittedBefore: number }>, pageInfo: { hasNextPage: boolean, hasPreviousPage: boolean, startCursor: string | null, endCursor: string | null } } | null } | null };

export type SessionOutputSubscriptionVariables = Exact<{
  sessionId: string | number;
  after?: string | null | undefined;
}>;


export type SessionOutputSubscription = { sessionOutput: { cursor: string, ended: boolean, entries: Array<{ cursor: string, number: number, kind: OutputKind, text: string, tool: string | null, at: string, omittedBefore: number }> } };

export type LatestOutputSubscriptionVariables = Exact<{
  board?: string | number | null | undefined;
}>;


export type LatestOutputSubscription = { latestOutput: Array<{ sessionId: string, cardId: string | null, kind: OutputKind, text: string, tool: string | null, at: string }> };

export type SessionInfoFragment = { id: string, agent: string, status: SessionStatus, cause: SessionCause, cardId: string | null, boardId: string | null, parentId: string | null, stopReason: string | null, stoppedBy: string | null, createdAt: string, startedAt: string | null, endedAt: string | null, usage: { tokens: number, microUsd: number } };

export type TeamChangedSubscriptionVariables = Exact<{ [key: string]: never; }>;


export type TeamChangedSubscription = { teamChanged: { agents: string, boards: string, schedules: string, sessions: string } };

export type AgentsQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type AgentsQuery = { agents: { nodes: Array<{ id: string, name: string, description: string, ceo: boolean, busy: boolean, retries: number, seat: { id: string } | null, cooldown: { until: string, reason: string, sessionId: string, probeId: string | null } | null, spent: { tokens: number, microUsd: number }, budget: { tokens: number | null, microUsd: number | null, period: BudgetPeriod } | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type SessionsQueryVariables = Exact<{
  agent?: string | null | undefined;
  status?: Array<SessionStatus> | SessionStatus | null | undefined;
  newestFirst?: boolean;
  first?: number | null | undefined;
  after?: string | null | undefined;
}>;


export type SessionsQuery = { sessions: { totalCount: number, nodes: Array<{ id: string, agent: string, status: SessionStatus, cause: SessionCause, cardId: string | null, boardId: string | null, parentId: string | null, stopReason: string | null, stoppedBy: string | null, createdAt: string, startedAt: string | null, endedAt: string | null, usage: { tokens: number, microUsd: number } }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type SessionDetailQueryVariables = Exact<{
  id: string | number;
}>;


export type SessionDetailQuery = { session: { labels: Array<string>, id: string, agent: string, status: SessionStatus, cause: SessionCause, cardId: string | null, boardId: string | null, parentId: string | null, stopReason: string | null, stoppedBy: string | null, createdAt: string, startedAt: string | null, endedAt: string | null, noteReads: Array<{ at: string, scope: NoteScope, count: number, newest: number | null }>, tree: Array<{ id: string, agent: string, status: SessionStatus, cause: SessionCause, cardId: string | null, boardId: string | null, parentId: string | null, stopReason: string | null, stoppedBy: string | null, createdAt: string, startedAt: string | null, endedAt: string | null, usage: { tokens: number, microUsd: number } }>, questions: { nodes: Array<{ status: QuestionStatus }> }, usage: { tokens: number, microUsd: number } } | null };

export type SessionChangedSubscriptionVariables = Exact<{
  id: string | number;
}>;


export type SessionChangedSubscription = { sessionChanged: { id: string } };

export type SessionTextQueryVariables = Exact<{
  id: string | number;
}>;


export type SessionTextQuery = { session: { id: string, message: string | null, result: string | null } | null };

export type SchedulesQueryVariables = Exact<{
  after?: string | null | undefined;
}>;


export type SchedulesQuery = { schedules: { nodes: Array<{ id: string, agent: string, prompt: string, paused: boolean, cron: string, timezone: string, nextFireAt: string | null, cardId: string | null, skippedBecause: string | null }>, pageInfo: { hasNextPage: boolean, endCursor: string | null } } };

export type UpdateAgentMutationVariables = Exact<{
  input: UpdateAgentInput;
}>;


export type UpdateAgentMutation = { updateAgent:
    | { __typename: 'AgentChanged', agent: { id: string } }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownMember', code: string, message: string }
   };

export type ResumeAgentMutationVariables = Exact<{
  input: ResumeAgentInput;
}>;


export type ResumeAgentMutation = { resumeAgent:
    | { __typename: 'AgentChanged', agent: { id: string } }
    | { __typename: 'UnknownMember', code: string, message: string }
   };

export type CancelSessionMutationVariables = Exact<{
  input: CancelSessionInput;
}>;


export type CancelSessionMutation = { cancelSession:
    | { __typename: 'SessionChanged', session: { id: string, agent: string, status: SessionStatus, cause: SessionCause, cardId: string | null, boardId: string | null, parentId: string | null, stopReason: string | null, stoppedBy: string | null, createdAt: string, startedAt: string | null, endedAt: string | null, usage: { tokens: number, microUsd: number } } }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'SessionEnded', code: string, message: string }
   };

export type FireScheduleMutationVariables = Exact<{
  input: FireScheduleInput;
}>;


export type FireScheduleMutation = { fireSchedule:
    | { __typename: 'ScheduleChanged', schedule: { id: string, skippedBecause: string | null } }
    | { __typename: 'InvalidInput', code: string, message: string }
   };

export type CreateScheduleMutationVariables = Exact<{
  input: CreateScheduleInput;
}>;


export type CreateScheduleMutation = { createSchedule:
    | { __typename: 'ScheduleChanged', schedule: { id: string } }
    | { __typename: 'InvalidInput', code: string, message: string }
    | { __typename: 'UnknownMember', code: string, message: string }
   };

export type UpdateScheduleMutationVariables = Exact<{
  input: UpdateScheduleInput;
}>;


export type UpdateScheduleMutation = { updateSchedule:
    | { __typename: 'ScheduleChanged', schedule: { id: string } }
    | { __typename: 'InvalidInput', code: string, message: string }
   };

export type DeleteScheduleMutationVariables = Exact<{
  input: DeleteScheduleInput;
}>;


export type DeleteScheduleMutation = { deleteSchedule:
    | { __typename: 'ScheduleChanged', schedule: { id: string } }
    | { __typename: 'InvalidInput', code: string, message: string }
   };

/** A GraphQL document's text, typed with its result and variables. */
export type Operation<Result, Variables> = string & { readonly __apiType?: (variables: Variables) => Result };
export declare const Viewer: Operation<ViewerQuery, ViewerQueryVariables>;
export declare const RedeemSignInCode: Operation<RedeemSignInCodeMutation, RedeemSignInCodeMutationVariables>;
export declare const RevokeKey: Operation<RevokeKeyMutation, RevokeKeyMutationVariables>;
export declare const ArchivedCards: Operation<ArchivedCardsQuery, ArchivedCardsQueryVariables>;
export declare const ArchivedBoards: Operation<ArchivedBoardsQuery, ArchivedBoardsQueryVariables>;
export declare const CardByNumber: Operation<CardByNumberQuery, CardByNumberQueryVariables>;
export declare const ArchiveCard: Operation<ArchiveCardMutation, ArchiveCardMutationVariables>;
export declare const UnarchiveCard: Operation<UnarchiveCardMutation, UnarchiveCardMutationVariables>;
export declare const ArchiveCards: Operation<ArchiveCardsMutation, ArchiveCardsMutationVariables>;
export declare const ArchiveBoard: Operation<ArchiveBoardMutation, ArchiveBoardMutationVariables>;
export declare const UnarchiveBoard: Operation<UnarchiveBoardMutation, UnarchiveBoardMutationVariables>;
export declare const CardAttachments: Operation<CardAttachmentsQuery, CardAttachmentsQueryVariables>;
export declare const DeleteAttachment: Operation<DeleteAttachmentMutation, DeleteAttachmentMutationVariables>;
export declare const Boards: Operation<BoardsQuery, BoardsQueryVariables>;
export declare const BoardHead: Operation<BoardHeadQuery, BoardHeadQueryVariables>;
export declare const BoardOpening: Operation<BoardOpeningQuery, BoardOpeningQueryVariables>;
export declare const BoardSearch: Operation<BoardSearchQuery, BoardSearchQueryVariables>;
export declare const BoardCards: Operation<BoardCardsQuery, BoardCardsQueryVariables>;
export declare const BoardChanged: Operation<BoardChangedSubscription, BoardChangedSubscriptionVariables>;
export declare const ConfigureBoard: Operation<ConfigureBoardMutation, ConfigureBoardMutationVariables>;
export declare const CardDetail: Operation<CardDetailQuery, CardDetailQueryVariables>;
export declare const CardComments: Operation<CardCommentsQuery, CardCommentsQueryVariables>;
export declare const CardHistory: Operation<CardHistoryQuery, CardHistoryQueryVariables>;
export declare const CardConversation: Operation<CardConversationQuery, CardConversationQueryVariables>;
export declare const CardRuns: Operation<CardRunsQuery, CardRunsQueryVariables>;
export declare const CreateCard: Operation<CreateCardMutation, CreateCardMutationVariables>;
export declare const CommentOnCard: Operation<CommentOnCardMutation, CommentOnCardMutationVariables>;
export declare const ReplyToCard: Operation<ReplyToCardMutation, ReplyToCardMutationVariables>;
export declare const UpdateCard: Operation<UpdateCardMutation, UpdateCardMutationVariables>;
export declare const EditCard: Operation<EditCardMutation, EditCardMutationVariables>;
export declare const AssignCard: Operation<AssignCardMutation, AssignCardMutationVariables>;
export declare const AddBlockers: Operation<AddBlockersMutation, AddBlockersMutationVariables>;
export declare const CancelCard: Operation<CancelCardMutation, CancelCardMutationVariables>;
export declare const PlanCard: Operation<PlanCardMutation, PlanCardMutationVariables>;
export declare const ApproveCard: Operation<ApproveCardMutation, ApproveCardMutationVariables>;
export declare const RecordCheck: Operation<RecordCheckMutation, RecordCheckMutationVariables>;
export declare const ForceCard: Operation<ForceCardMutation, ForceCardMutationVariables>;
export declare const BoardStats: Operation<BoardStatsQuery, BoardStatsQueryVariables>;
export declare const NewestEvent: Operation<NewestEventQuery, NewestEventQueryVariables>;
export declare const EventByNumber: Operation<EventByNumberQuery, EventByNumberQueryVariables>;
export declare const CardsAt: Operation<CardsAtQuery, CardsAtQueryVariables>;
export declare const CardDiff: Operation<CardDiffQuery, CardDiffQueryVariables>;
export declare const CardCheck: Operation<CardCheckQuery, CardCheckQueryVariables>;
export declare const LandingHoldOutput: Operation<LandingHoldOutputQuery, LandingHoldOutputQueryVariables>;
export declare const ApproveChange: Operation<ApproveChangeMutation, ApproveChangeMutationVariables>;
export declare const LandingQueues: Operation<LandingQueuesQuery, LandingQueuesQueryVariables>;
export declare const LandingQueueChanged: Operation<LandingQueueChangedSubscription, LandingQueueChangedSubscriptionVariables>;
export declare const NeedsYou: Operation<NeedsYouQuery, NeedsYouQueryVariables>;
export declare const NeedsYouChanged: Operation<NeedsYouChangedSubscription, NeedsYouChangedSubscriptionVariables>;
export declare const Report: Operation<ReportQuery, ReportQueryVariables>;
export declare const Spend: Operation<SpendQuery, SpendQueryVariables>;
export declare const SubmittedWork: Operation<SubmittedWorkQuery, SubmittedWorkQueryVariables>;
export declare const NoteCount: Operation<NoteCountQuery, NoteCountQueryVariables>;
export declare const SessionNotes: Operation<SessionNotesQuery, SessionNotesQueryVariables>;
export declare const SessionQuestions: Operation<SessionQuestionsQuery, SessionQuestionsQueryVariables>;
export declare const SessionOutputPage: Operation<SessionOutputPageQuery, SessionOutputPageQueryVariables>;
export declare const SessionOutput: Operation<SessionOutputSubscription, SessionOutputSubscriptionVariables>;
export declare const LatestOutput: Operation<LatestOutputSubscription, LatestOutputSubscriptionVariables>;
export declare const TeamChanged: Operation<TeamChangedSubscription, TeamChangedSubscriptionVariables>;
export declare const Agents: Operation<AgentsQuery, AgentsQueryVariables>;
export declare const Sessions: Operation<SessionsQuery, SessionsQueryVariables>;
export declare const SessionDetail: Operation<SessionDetailQuery, SessionDetailQueryVariables>;
export declare const SessionChanged: Operation<SessionChangedSubscription, SessionChangedSubscriptionVariables>;
export declare const SessionText: Operation<SessionTextQuery, SessionTextQueryVariables>;
export declare const Schedules: Operation<SchedulesQuery, SchedulesQueryVariables>;
export declare const UpdateAgent: Operation<UpdateAgentMutation, UpdateAgentMutationVariables>;
export declare const ResumeAgent: Operation<ResumeAgentMutation, ResumeAgentMutationVariables>;
export declare const CancelSession: Operation<CancelSessionMutation, CancelSessionMutationVariables>;
export declare const FireSchedule: Operation<FireScheduleMutation, FireScheduleMutationVariables>;
export declare const CreateSchedule: Operation<CreateScheduleMutation, CreateScheduleMutationVariables>;
export declare const UpdateSchedule: Operation<UpdateScheduleMutation, UpdateScheduleMutationVariables>;
export declare const DeleteSchedule: Operation<DeleteScheduleMutation, DeleteScheduleMutationVariables>;
