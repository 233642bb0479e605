// The syntax of RDDL, wide enough for the pyRDDLGym, tf-plan, rddlsim and IPPC 2018 dialects.
//
// Every decision is LL(1), so the generated parser never runs ANTLR's adaptive prediction, whose
// cache is slow to warm and locked across threads. Keep it so: a test looks at the generated code.
// For the same reason tokens come from src/parser/lexer.cpp, which also knows that a word such as
// `horizon` is a keyword only where a section can start.
//
// No parse tree is built: whatever the syntax tree needs must carry a label.
grammar Rddl;

tokens {
    NAME,        // tank-level, with an optional prime
    VARIABLE,    // ?t
    OBJECT,      // @high, $t1
    NUMBER,      // 12, 1.5, .5, 1., 1e-3
    AGGREGATION  // sum_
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

// Operators are read as a flat list, so that a long sum or else-if chain costs no stack.
// src/parser/precedence.cpp gives the list its shape.
expression : operands+=operand (operators+=infix operands+=operand)* ;

infix : '<=>' | '=>' | '|' | '^' | '&' | '==' | '~=' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' ;

operand : prefixes+=prefix* body=atom ;

prefix
    : '~' | '-' | '+'
    | 'if' test=expression 'then' consequent=expression 'else'
    | AGGREGATION '{' binders+=binder (',' binders+=binder)* '}'
    ;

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
