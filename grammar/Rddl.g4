// The syntax of RDDL, wide enough for the pyRDDLGym, tf-plan, rddlsim and IPPC 2018 dialects.
//
// One token decides every choice, so the parser does without ANTLR's adaptive prediction, whose cache is
// slow to fill and locked across threads. Only the operator loops are ambiguous, after an aggregation
// or an `else`: there the innermost loop takes the operator (GreedyLoops in src/parser/antlr/parse.cpp).
// Every other rule must be LL(1), and a test checks the generated code for that.
//
// Tokens come from src/parser/lexer.cpp, because ANTLR's lexer more than doubles the time to read an
// instance (docs/architecture.md). A word such as `horizon` is a keyword only where a section can start.
//
// No parse tree is built: whatever the syntax tree needs must carry a label.
grammar Rddl;

tokens {
    NAME,        // tank-level, with an optional prime
    VARIABLE,    // ?t
    OBJECT,      // @high, $t1
    NUMBER,      // 12, 1.5, .5, 1., 1e-3
    AGGREGATION, // sum_
    DISCRETE     // Discrete_, UnnormDiscrete_
}

document : blocks+=block* EOF ;

block : kind=('domain' | 'non-fluents' | 'instance') name=NAME '{' sections+=section* '}' ';'? ;

// Which sections a kind of block may hold is checked afterwards, for a better message.
section
    : 'requirements' '='? '{' (NAME ','?)* '}' ';'?
    | ('types' | 'objects') '{' types+=typeDefinition* '}' ';'?
    | 'pvariables' '{' declarations+=declaration* '}' ';'?
    | ('cpfs' | 'cdfs') '{' cpfs+=cpf* '}' ';'?
    | ('action-preconditions' | 'state-invariants' | 'state-action-constraints' | 'termination')
      '{' conditions+=condition* '}' ';'?
    | 'init-state' '{' assignments+=assignment* '}' ';'?
    | 'non-fluents' ('=' reference=NAME ';' | '{' assignments+=assignment* '}' ';'?)
    | 'domain' '=' reference=NAME ';'
    | ('reward' | 'horizon' | 'discount' | 'max-nondef-actions') '=' value=expression ';'
    ;

typeDefinition : name=NAME ':' (base=NAME | '{' (members+=member (',' members+=member)*)? '}') ';' ;

member : first=(NAME | OBJECT) ('..' last=OBJECT)? ;

declaration
    : name=NAME ('(' (parameters+=NAME (',' parameters+=NAME)*)? ')')?
      ':' '{' role=NAME ',' range=NAME (',' properties+=property)* '}' ';'
    ;

property : key=('default' | NAME) '=' sign=('-' | '+')? value=(NUMBER | NAME | OBJECT) ;

cpf : name=NAME ('(' (parameters+=VARIABLE (',' parameters+=VARIABLE)*)? ')')? '=' body=expression ';' ;

condition : body=expression ';' ;

assignment
    : negation='~'? name=NAME ('(' (objects+=(NAME | OBJECT) (',' objects+=(NAME | OBJECT))*)? ')')?
      ('=' sign=('-' | '+')? value=(NUMBER | NAME | OBJECT))? ';'
    ;

// From the loosest operator to the tightest. Each associates to the left.
expression  : first=implication (operators+='<=>' rest+=implication)* ;
implication : first=disjunction (operators+='=>' rest+=disjunction)* ;
disjunction : first=conjunction (operators+='|' rest+=conjunction)* ;
conjunction : first=comparison (operators+=('^' | '&') rest+=comparison)* ;
comparison  : first=sum (operators+=('==' | '~=' | '<' | '<=' | '>' | '>=') rest+=sum)* ;
sum         : first=product (operators+=('+' | '-') rest+=product)* ;
product     : first=operand (operators+=('*' | '/') rest+=operand)* ;

// An aggregation or an `else` extends as far to the right as it can. A Discrete_ ends before a comparison,
// so that its value can be compared. src/parser/aggregation_reach.cpp moves either end where types demand it.
operand
    : body=atom
    | ('~' | '-' | '+') tight=operand
    | DISCRETE binders=binderList weight=sum
    | (AGGREGATION binders=binderList | branch=ifThenElse) loose=expression
    ;

ifThenElse : 'if' test=expression 'then' consequent=expression 'else' ;

binderList : '{' items+=binder (',' items+=binder)* '}' ;

binder : variable=VARIABLE ':' type=NAME ;

atom
    : NUMBER | VARIABLE | OBJECT | '_'
    | '(' inner=expression ')'
    | '[' inner=expression ']'
    | 'switch' '(' subject=expression ')' '{' cases+=switchCase (',' cases+=switchCase)* '}'
    | NAME ('[' square=argumentList ']' ('[' matrix=expression ']')?)? ('(' round=argumentList? ')')?
      ('.' defaultOf='default')?
    ;

switchCase : ('case' label=(NAME | OBJECT) | label='default') ':' value=expression ;

argumentList : items+=argument (',' items+=argument)* ;

// The second form is `@high : 0.3` in Discrete, and `row = ?r` in a matrix operation.
argument : first=expression ((':' | '=') second=expression)? ;
